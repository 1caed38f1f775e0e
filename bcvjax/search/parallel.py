"""Runs folds side by side: over all local devices, and over the cores of a CPU."""

import contextvars
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

import jax
import numpy as np
import psutil
from jaxtyping import UInt32

Result = TypeVar("Result")

# Half of what Linux allows by default. A program takes about 200, and JAX keeps every program.
MOST_MAPPINGS = 32_000

threads = contextvars.ContextVar[int | None]("threads", default=None)
"""Caps the threads of one search. A caller that runs many searches at once sets it to 1."""

dispatcher = contextvars.ContextVar[Callable[..., Any] | None]("dispatcher", default=None)
"""Stands between a one-thread search and its compiled programs, to batch them across searches."""


_compiler = ThreadPoolExecutor(1, thread_name_prefix="bcvjax-compiler")
_foreseen: set[tuple[Any, ...]] = set()
_compiling: dict[Any, Future[Any]] = {}
_lock = threading.Lock()


def launch(program: Callable[..., Result], *arrays: Any, **static: Any) -> Result:
    """Call a compiled program, whose positional arguments are pytrees of arrays."""
    if program in _compiling:
        _compiling[program].exception()
    dispatch = dispatcher.get()
    return program(*arrays, **static) if dispatch is None else dispatch(program, *arrays, **static)


def compile_ahead(*calls: tuple[Any, ...]) -> None:
    """Compile (program, *arguments) on an idle core while the caller compiles what comes first."""
    if threads.get() == 1 or len(devices()) > 1:
        return
    for program, *arguments in calls:
        leaves, structure = jax.tree.flatten(arguments)
        shapes = tuple(jax.ShapeDtypeStruct(leaf.shape, leaf.dtype) for leaf in leaves)
        with _lock:
            if (program, structure, shapes) not in _foreseen:
                _foreseen.add((program, structure, shapes))
                _compiling[program] = _compiler.submit(
                    _compile, program, jax.tree.unflatten(structure, shapes)
                )


def _compile(program: Any, arguments: list[Any]) -> None:
    program.lower(*arguments).compile()


def make_room_for_programs() -> None:
    """Drop compiled programs before they use up the memory mappings and crash the process."""
    with _lock:
        _check_mappings(len(devices()[0].client.live_executables()))


@lru_cache(maxsize=1)
def _check_mappings(_programs: int) -> None:
    """Counting mappings is slow, so it is done only when the number of programs has changed."""
    if psutil.LINUX and Path("/proc/self/maps").read_bytes().count(b"\n") > MOST_MAPPINGS:
        _foreseen.clear()
        jax.clear_caches()


def seed_key(seed: int) -> UInt32[np.ndarray, " 2"]:
    """The random key of a seed, made without compiling anything."""
    return np.array([seed >> 32, seed & 0xFFFFFFFF], np.uint32)


def devices() -> list[Any]:
    """Every local device, unless the caller chose one with `jax.default_device`."""
    chosen = jax.config.jax_default_device  # type: ignore[attr-defined]
    if isinstance(chosen, str):
        return jax.local_devices(backend=chosen)[:1]
    return [chosen] if chosen is not None else jax.local_devices()


def usable_cores() -> int:
    process = psutil.Process()
    return len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else psutil.cpu_count()


class Workers:
    """Job i always runs on device i mod the device count, so its arrays stay there."""

    def __init__(self) -> None:
        self._chosen = jax.config.jax_default_device  # type: ignore[attr-defined]
        self.devices = devices()
        make_room_for_programs()
        self.count = threads.get() or max(usable_cores(), len(self.devices))
        self._pool = ThreadPoolExecutor(self.count, thread_name_prefix="bcvjax")

    def __enter__(self) -> "Workers":
        return self

    def __exit__(self, *_: object) -> None:
        # After Ctrl-C, queued jobs are dropped and running ones are not waited for.
        self._pool.shutdown(wait=False, cancel_futures=True)

    def map(self, job: Callable[[int], Result], indices: Iterable[int]) -> list[Result]:
        """`job(i)` for each index, each finished before this returns."""
        run = map if self.count == 1 else self._pool.map
        return list(run(lambda index: self._run(job, index), indices))

    def replicate(self, arrays: Any) -> Callable[[int], Any]:
        """Copy arrays to every device. Returns the function that gives job i its copy."""
        others = range(1, len(self.devices))
        copies = [arrays, *self.map(lambda _: jax.device_put(jax.device_get(arrays)), others)]
        return lambda index: copies[index % len(copies)]

    def _run(self, job: Callable[[int], Result], index: int) -> Result:
        position = index % len(self.devices)
        with jax.default_device(self.devices[position] if position else self._chosen):
            return jax.block_until_ready(job(index))
