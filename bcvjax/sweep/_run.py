"""`run`: from a specification to a finished sweep."""

import logging
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from os import PathLike
from pathlib import Path
from typing import Any

from tqdm import tqdm

from bcvjax.options import whole_number
from bcvjax.sweep._cluster import run_on_dask
from bcvjax.sweep._design import Design, Job, digest
from bcvjax.sweep._local import run_locally
from bcvjax.sweep._methods import Method
from bcvjax.sweep._result import Records, Sweep
from bcvjax.sweep._spec import parse
from bcvjax.sweep._store import journal
from bcvjax.sweep._trial import Trial


def run(
    spec: str | PathLike[str] | Mapping[str, Any],
    out: str | PathLike[str] | None = None,
    client: Any = None,
    *,
    workers: int | None = None,
    batch: int | None = None,
    progress: bool | Callable[[int, int], None] = True,
) -> Sweep:
    """Run every method on every replicate of every cell of a grid.

    Args:
        spec: A TOML file, or a dict with the same keys: grid, methods, replicates, seed, options,
            settings and losses.
        out: A folder that stores each result as it finishes. Running again fills in what is
            absent or failed.
        client: A Dask client, or the address of a scheduler. By default this process does the work.
        workers: Batches that run at once in this process: one a core, or one an accelerator.
        batch: The most replicates under one `vmap`: 1 on a CPU, and what fits on an accelerator.
        progress: True for a bar on stderr, or a function of (runs finished, runs in all).
    """
    design, methods = parse(spec)
    workers = None if workers is None else whole_number(workers, "workers", 1)
    batch = None if batch is None else whole_number(batch, "batch", 1)
    with ExitStack() as stack:
        records, store = stack.enter_context(journal(Path(out), design)) if out else ({}, None)
        trials = _remaining(design, methods, records)
        total = sum(job.replicates for job in _distinct_jobs(design))
        done = total - sum(len(trial.jobs) for trial in trials)
        bar = stack.enter_context(
            tqdm(
                desc="Sweep", total=total, initial=done, unit=" runs", disable=progress is not True
            )
        )
        if client is None:
            arriving = run_locally(trials, workers, batch)
        else:
            arriving = run_on_dask(trials, client, batch)
        errors = []
        for record in stack.enter_context(closing(arriving)):
            records[record["job"], record["replicate"]] = record
            if store:
                store(record)
            if "error" in record:
                errors.append(record["error"])
                bar.set_postfix(failed=len(errors), refresh=False)
            done += 1
            bar.update()
            if callable(progress):
                progress(done, total)
    if errors:
        logging.getLogger("bcvjax").warning("%d runs failed. The first: %s", len(errors), errors[0])
    return Sweep(design, records)


def _remaining(design: Design, methods: Mapping[str, Method], records: Records) -> list[Trial]:
    """The networks with work left, cell by cell. Each is drawn once for all of its methods."""
    cells: dict[str, dict[int, Trial]] = {}
    for job in _distinct_jobs(design):
        trials = cells.setdefault(digest(job.network), {})
        for replicate in range(job.replicates):
            if "error" in records.get((job.key, replicate), {"error": "not run"}):
                empty = Trial(
                    design.seed, job.network, design.settings, replicate, design.losses, []
                )
                trials.setdefault(replicate, empty).jobs.append((job, methods[job.method]))
    return [trial for trials in cells.values() for trial in trials.values()]


def _distinct_jobs(design: Design) -> list[Job]:
    longest: dict[str, Job] = {}
    for job in design.jobs():
        longest[job.key] = max(longest.get(job.key, job), job, key=lambda job: job.replicates)
    return list(longest.values())
