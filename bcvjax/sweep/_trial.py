"""One replicate: draw its network, run the methods on it, and score them."""

import copy
import time
from collections.abc import Iterator, Mapping
from itertools import groupby
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from bcvjax import simulate
from bcvjax.errors import InputError
from bcvjax.metrics import adjusted_rand_index, misclustering
from bcvjax.sweep._design import Job, digest
from bcvjax.sweep._methods import Method
from bcvjax.sweep._result import LOSS_COLUMNS, Record


class Trial(NamedTuple):
    """The jobs still to run on one network. It holds all that a remote worker needs."""

    seed: int
    network: dict[str, Any]
    settings: dict[str, dict[str, Any]]
    replicate: int
    keep_losses: bool
    jobs: list[tuple[Job, Method]]


def by_cell(trials: list[Trial]) -> list[list[Trial]]:
    return [list(cell) for _, cell in groupby(trials, key=lambda trial: trial.network)]


def batches(cell: list[Trial], size: int) -> list[list[Trial]]:
    return [cell[first : first + size] for first in range(0, len(cell), size)]


def model_of(
    network: Mapping[str, Any], settings: Mapping[str, Any], rng: np.random.Generator
) -> simulate.BlockModel:
    """The model of a cell. A user's own setting is scaled by r and n as those of Table 1 are."""
    values = dict(network)
    name, proportions, r, n = (values.pop(key) for key in ("setting", "proportions", "r", "n"))
    if name not in settings:
        return simulate.setting(name, proportions, r, n, rng, **values)
    if proportions != "balanced":
        raise InputError(
            f"proportions is for the paper's settings. Give {name!r} its own row_proportions."
        )
    own = dict(settings[name])
    pattern = simulate.BlockModel(own.pop("block_matrix"), (1, 1), family="poisson")
    shape = pattern.k[0] * n, pattern.k[1] * n
    return simulate.BlockModel(r * pattern.block_matrix, shape, **own, **values)


def draw(trial: Trial) -> tuple[simulate.BlockModel, simulate.Draw, int]:
    """The model, the network and the methods' seed, from the sweep's seed, cell and replicate."""
    rng = np.random.default_rng([trial.seed, int(digest(trial.network), 16), trial.replicate])
    seed = int(rng.integers(2**31))
    model = model_of(trial.network, trial.settings, rng)
    return model, simulate.sparse(model, rng), seed


def run_trial(trial: Trial) -> Iterator[Record]:
    """A record for each job, as it finishes. A failure is a record too."""
    try:
        model, planted, seed = draw(trial)
    except Exception as error:
        yield from failures(trial, error)
        return
    known = {"true_k1": model.k[0], "true_k2": model.k[1], "edges": planted.network.n_edges}
    for job, method in trial.jobs:
        record = {"job": job.key, "replicate": trial.replicate, **known}
        try:
            # A copy, so that a method that edits its network cannot change the next one's.
            network = copy.deepcopy(planted.network)
            start = time.perf_counter()
            answer = method(network, seed, job.options)
            record["seconds"] = round(time.perf_counter() - start, 4)
            record |= _scores(answer, planted)
            if trial.keep_losses and hasattr(answer, "losses"):
                record["losses"] = answer.losses[LOSS_COLUMNS].astype(float).to_dict("list")
        except Exception as error:
            record |= {"k1": None, "k2": None, "error": _describe(error)}
        yield record


def failures(trial: Trial, error: BaseException) -> list[Record]:
    failed = {"replicate": trial.replicate, "error": _describe(error)}
    return [{"job": job.key, **failed} for job, _ in trial.jobs]


def _describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"


def _scores(answer: Any, planted: simulate.Draw) -> Record:
    """Score a result, a pair of label arrays, or a bare (K1, K2)."""
    if hasattr(answer, "row_labels"):
        sides = answer.row_labels, answer.column_labels
    elif isinstance(answer, tuple | list) and len(answer) == 2:
        sides = answer[0], answer[1]
    else:
        raise InputError(
            f"The method returned {type(answer).__name__}. Return (row_labels, column_labels), "
            "(K1, K2), or an object with row_labels and column_labels."
        )
    if all(isinstance(side, Integral) for side in sides):
        return {"k1": int(sides[0]), "k2": int(sides[1])}
    k = getattr(answer, "k", None) or [len(np.unique(labels)) for labels in sides]
    scores: Record = {"k1": int(k[0]), "k2": int(k[1])}
    for side, truth, labels in zip(("row", "column"), planted[1:], sides, strict=True):
        scores[f"{side}_misclustering"] = round(float(misclustering(truth, labels)), 6)
        scores[f"{side}_ari"] = round(float(adjusted_rand_index(truth, labels)), 6)
    return scores
