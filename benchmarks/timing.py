"""Wall-clock timing."""

import time
from collections.abc import Callable
from typing import Any


def timed(job: Callable[[], Any]) -> tuple[Any, float]:
    """The job's answer and its seconds."""
    start = time.perf_counter()
    result = job()
    return result, time.perf_counter() - start


def first_and_later(job: Callable[[], Any], repeats: int = 2) -> tuple[Any, dict[str, float]]:
    """The answer, the seconds of the first call, and the fewest seconds of the later ones."""
    result, first = timed(job)
    later = min(timed(job)[1] for _ in range(1 if first > 30 else repeats))
    return result, {"first": first, "later": later}
