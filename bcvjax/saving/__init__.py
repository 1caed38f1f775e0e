"""Results in a file, without pickle. docs/results.md describes the format."""

import json
import zipfile
import zlib
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from bcvjax.atomic import replacing
from bcvjax.errors import InputError
from bcvjax.limits import check_memory
from bcvjax.results import Fit
from bcvjax.saving.contents import assemble, take_apart

__all__ = ["load", "save"]

FORMAT = "bcvjax result"
FORMAT_VERSION = 1
_HEADER = "header.json"
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    ArithmeticError,
    AttributeError,
    EOFError,
    LookupError,
    MemoryError,
    RuntimeError,
    TypeError,
    ValueError,
)


def save(result: Fit, path: str | PathLike[str]) -> None:
    """Write a result and its network. A file at `path` stays until the new one is whole."""
    header, arrays = take_apart(result)
    header = {"format": FORMAT, "version": FORMAT_VERSION, "bcvjax": version("bcvjax"), **header}
    with (
        replacing(path) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        archive.writestr(_HEADER, json.dumps(header, allow_nan=False))
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, np.asarray(array), allow_pickle=False)


def load(path: str | PathLike[str]) -> Fit:
    """Open a file that `result.save` wrote, as the `Selection` or `Fit` that it was."""
    if not Path(path).expanduser().is_file():
        raise InputError(f"There is no file {path}. Give the path that save was given.")
    try:
        with zipfile.ZipFile(Path(path).expanduser()) as archive:
            check_memory(3 * sum(part.file_size for part in archive.infolist()), f"loading {path}")
            header = json.loads(archive.read(_HEADER))
            _check_version(header, path)
            return assemble(header, _arrays(archive))
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(
            f"{path} is not a saved result, or it is damaged ({error}). "
            "load opens what result.save wrote; for a network, use read."
        ) from error


def _check_version(header: dict[str, Any], path: object) -> None:
    if header["format"] != FORMAT:
        raise ValueError("it is in another format")
    if header["version"] > FORMAT_VERSION:
        raise InputError(
            f"{path} is in version {header['version']} of the format, and this bcvjax reads up to "
            f"version {FORMAT_VERSION}. Upgrade bcvjax."
        )


def _arrays(archive: zipfile.ZipFile) -> dict[str, np.ndarray]:
    arrays = {}
    for name in archive.namelist():
        if name.endswith(".npy"):
            with archive.open(name) as member:
                array = np.lib.format.read_array(member, allow_pickle=False)
            arrays[name.removesuffix(".npy")] = array
    return arrays
