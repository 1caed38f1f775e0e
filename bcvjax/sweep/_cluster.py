"""Runs replicates on Dask. Workers get everything in the task and write nothing to disk."""

from collections.abc import Generator
from contextlib import ExitStack
from itertools import islice
from typing import Any

from bcvjax.errors import InputError, require
from bcvjax.sweep._local import run_locally
from bcvjax.sweep._result import Record
from bcvjax.sweep._trial import Trial, batches, by_cell, failures

_TASKS_AHEAD = 2000


def run_on_dask(
    trials: list[Trial], client: Any, batch: int | None
) -> Generator[Record, None, None]:
    """Records as tasks finish. Dask runs the tasks of a lost worker again elsewhere."""
    distributed = require("distributed", "dask")
    with ExitStack() as stack:
        if isinstance(client, str):
            client = stack.enter_context(_connect(distributed, client))
        tasks = enumerate(task for cell in by_cell(trials) for task in batches(cell, batch or 1))
        running: dict[Any, list[Trial]] = {}
        suspects: list[Trial] = []
        completed = distributed.as_completed(loop=client.loop)

        def submit(count: int) -> None:
            for order, task in islice(tasks, count):
                future = client.submit(_Task(task), pure=False, priority=-order)
                running[future] = task
                completed.add(future)

        stack.callback(lambda: client.cancel(list(running)) if running else None)
        submit(_TASKS_AHEAD)
        for future in completed:
            task = running.pop(future)
            try:
                yield from future.result()
            except distributed.KilledWorker:
                suspects += task
            future.release()
            submit(1)
        # Dask also blames the tasks that only waited on a dying worker, so each is tried alone.
        for trial in suspects:
            try:
                yield from client.submit(_Task([trial]), pure=False).result()
            except distributed.KilledWorker as error:
                yield from failures(trial, error)


class _Task:
    """Trials bound to their function, since Dask searches and rebuilds plain arguments."""

    def __init__(self, trials: list[Trial]) -> None:
        self._trials = trials

    def __call__(self) -> list[Record]:
        return list(run_locally(self._trials, 1, len(self._trials)))


def _connect(distributed: Any, address: str) -> Any:
    try:
        return distributed.Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address!r} ({error}). Start one with "
            "`dask scheduler`, and give the address that it prints."
        ) from error
