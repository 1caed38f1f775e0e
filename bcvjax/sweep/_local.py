"""Runs replicates in this process: in threads, over all local devices, and in vmapped batches."""

import queue
import threading
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import groupby
from typing import Any

import jax
import numpy as np

from bcvjax.limits import available_memory
from bcvjax.search import parallel
from bcvjax.sweep._batching import Batch
from bcvjax.sweep._result import Record
from bcvjax.sweep._trial import Trial, batches, by_cell, model_of, run_trial

MAX_BATCH = 32
_BYTES_PER_ENTRY = 200
_BYTES_PER_NODE = 10_000
_BYTES_PER_SPLIT = 30_000_000


def run_locally(
    trials: list[Trial], workers: int | None, batch: int | None
) -> Generator[Record, None, None]:
    """Records as they finish. A cell's replicates run one after another, sharing its programs."""
    devices = parallel.devices()
    on_cpu = devices[0].platform == "cpu"
    lanes = workers or (max(parallel.usable_cores(), len(devices)) if on_cpu else len(devices))
    # A cell too large to run in every lane at once does not hold back the others.
    sized = ((_room(cell[0], devices), cell) for cell in by_cell(trials))
    for usable, cells in groupby(sized, key=lambda pair: min(pair[0], lanes)):
        work = []
        for room, cell in cells:
            # On a CPU, plain threads are faster: a vmapped k-means waits for its slowest member.
            size = batch or (1 if on_cpu else min(MAX_BATCH, -(-len(cell) // lanes)))
            work += batches(cell, min(size, max(room // lanes, 1)))
        yield from _Lanes(work).run(devices, min(usable, len(work)))


class _Lanes:
    """Threads that each keep to one device, and take the next batch when they are free."""

    def __init__(self, work: list[list[Trial]]) -> None:
        self._waiting = iter(work)
        self._finished: queue.SimpleQueue[Record | BaseException | None] = queue.SimpleQueue()
        self._stopped = threading.Event()

    def run(self, devices: list[Any], lanes: int) -> Iterator[Record]:
        try:
            for index in range(lanes):
                threading.Thread(target=self._lane, args=[devices[index % len(devices)]]).start()
            for _ in range(lanes):
                while (item := self._finished.get()) is not None:
                    if isinstance(item, BaseException):
                        raise item
                    yield item
        finally:
            # After Ctrl-C, each search ends at its next call of a program, and is not waited for.
            self._stopped.set()

    def _lane(self, device: Any) -> None:
        try:
            while not self._stopped.is_set() and (trials := next(self._waiting, None)):
                parallel.make_room_for_programs()
                member = partial(self._member, Batch(len(trials), self._stopped), device)
                with ThreadPoolExecutor(len(trials)) as pool:
                    list(pool.map(member, trials))
            self._finished.put(None)
        except BaseException as error:
            self._finished.put(error)

    def _member(self, batch: Batch, device: Any, trial: Trial) -> None:
        parallel.threads.set(1)
        # Naming the only device would compile again the programs that the caller already has.
        with batch.member(), jax.default_device(device if jax.local_device_count() > 1 else None):
            for record in run_trial(trial):
                self._finished.put(record)


def _room(trial: Trial, devices: list[Any]) -> int:
    """How many replicates of this cell fit in half of the free memory at once."""
    model = model_of(trial.network, trial.settings, np.random.default_rng(0))
    needed = model.expected_entries * _BYTES_PER_ENTRY + sum(model.shape) * _BYTES_PER_NODE
    free = available_memory()
    if stats := devices[0].memory_stats():
        free = min(free, (stats["bytes_limit"] - stats["bytes_in_use"]) * len(devices))
    return max(int(free / 2 / (needed + _BYTES_PER_SPLIT)), 1)
