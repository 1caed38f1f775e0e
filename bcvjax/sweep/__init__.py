"""Simulation sweeps: how often each method recovers K over a grid of settings."""

from bcvjax.sweep._reproduced import reproduced_rates
from bcvjax.sweep._result import Sweep, recovery_rates
from bcvjax.sweep._run import run
from bcvjax.sweep._store import load

__all__ = ["Sweep", "load", "recovery_rates", "reproduced_rates", "run"]
