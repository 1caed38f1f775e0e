"""JAX's persistent compilation cache, so that a second run compiles nothing."""

import os
from pathlib import Path

import jax
import platformdirs


def enable() -> None:
    """Keep every compiled program, except where JAX's own environment variables say otherwise."""
    if not jax.config.jax_enable_compilation_cache:  # type: ignore[attr-defined]
        return
    if "JAX_COMPILATION_CACHE_DIR" not in os.environ:
        folder = platformdirs.user_cache_path("bcvjax", appauthor=False) / "compiled"
        if not _is_usable(folder):
            return
        jax.config.update("jax_compilation_cache_dir", str(folder))
    if "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS" not in os.environ:
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)


def _is_usable(folder: Path) -> bool:
    try:
        # Private, since whoever can write there can run code as the user.
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError:
        return False
    return os.access(folder, os.W_OK)
