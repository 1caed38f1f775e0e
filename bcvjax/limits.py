"""How large an input may be, and whether a job fits in memory."""

from pathlib import Path

import psutil

from bcvjax.errors import InputError

MAX_NODES = 50_000_000
"""Nodes on one side."""
MAX_EDGES = 500_000_000
"""Edges and unobserved pairs together."""
MAX_FILE_BYTES = 4_000_000_000
"""The size of a file, once unpacked."""

_BYTES_PER_NODE = 40
_BYTES_PER_EDGE = 40
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def available_memory() -> int:
    """Bytes that this process can still use, inside a container too."""
    free = psutil.virtual_memory().available
    for path in map(Path, _CONTAINER_LIMITS):
        if path.is_file() and (limit := path.read_text().strip()).isdigit():
            free = min(free, int(limit) - psutil.Process().memory_info().rss)
    return max(int(free), 0)


def check_memory(needed_bytes: float, what: str) -> None:
    """Refuse a job that cannot fit. `what` is the subject of the message's first sentence."""
    if needed_bytes > (free := available_memory()):
        raise InputError(
            f"{what[:1].upper()}{what[1:]} needs about {_amount(needed_bytes)} of memory, and "
            f"{_amount(free)} is free. Use a machine with more memory, or a part of the network."
        )


def check_size(rows: int, columns: int, edges: int) -> None:
    """Refuse a network past the limits, before anything of that size is allocated."""
    size = f"network of {rows:,} rows, {columns:,} columns and {edges:,} entries"
    if max(rows, columns) > MAX_NODES or edges > MAX_EDGES:
        raise InputError(
            f"A {size} is past the limit of {MAX_NODES:,} nodes a side and {MAX_EDGES:,} edges. "
            "If these figures come from a file's header, correct it; otherwise take a part."
        )
    check_memory((rows + columns) * _BYTES_PER_NODE + edges * _BYTES_PER_EDGE, f"a {size}")


def check_file_size(size: int, growth: int = 1) -> None:
    """Refuse a file past the limit, or that cannot fit once it takes `growth` times its size."""
    if size > MAX_FILE_BYTES:
        raise InputError(
            f"The file holds {_amount(size)} or more, and the limit is {_amount(MAX_FILE_BYTES)}. "
            "Take a part of it, or pass a SciPy sparse array."
        )
    check_memory(size * growth, f"reading {_amount(size)}")


def _amount(size: float) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:,.1f} MB"
