"""What each command does. Results go to stdout, and everything else to stderr."""

import io
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any

import bcvjax
from bcvjax import export
from bcvjax.cli import cache
from bcvjax.cli.arguments import DATASETS
from bcvjax.cli.folder import Folder
from bcvjax.errors import InputError
from bcvjax.inputs import as_network
from bcvjax.network import Network
from bcvjax.options import Options
from bcvjax.results import Fit


def select(
    file: str,
    form: str = "text",
    out: str | None = None,
    overwrite: bool = False,
    progress: bool | None = None,
    **reading: Any,
) -> None:
    given = {f.name: reading.pop(f.name) for f in fields(Options) if f.name in reading}
    options = Options(**given)
    network = _network(file, reading)
    options.check_against(network)
    inputs = [file, *(reading[name] for name in ("rows", "columns", "missing") if name in reading)]
    folder = None if out is None else Folder(out, network, options, inputs, overwrite)
    cache.enable()
    with _ending_at_once_on_interrupt():
        bar = sys.stderr.isatty() if progress is None else progress
        result = bcvjax.select(network, progress=bar, **given)
    _deliver(result, form, folder)


def show(file: str, form: str = "text", out: str | None = None, overwrite: bool = False) -> None:
    result = bcvjax.load(file)
    folder = None if out is None else Folder(out, result.network, result.options, [], overwrite)
    _deliver(result, form, folder)


def info(file: str, form: str = "text", **reading: Any) -> None:
    network = _network(file, reading)
    _print(export.json_text(export.network_record(network)) if form == "json" else f"{network}\n")


def sweep(spec: str, out: str, scheduler: str | None = None, workers: int | None = None) -> None:
    cache.enable()
    done = bcvjax.sweep.run(
        spec, out=out, client=scheduler, workers=workers, progress=sys.stderr.isatty()
    )
    rates = done.recovery()
    _print(rates.round(3).to_string(index=False) + "\n")
    if failed := rates["failed"].sum():
        raise InputError(
            f"{failed:,} runs failed. The error column of {Path(out) / 'results.csv'} says why, "
            "and the same command tries them again."
        )


def _network(file: str, reading: dict[str, Any]) -> Network:
    # A folder of that name, such as an earlier --out, does not hide the data set.
    if (name := file.replace("_", "-")) in DATASETS and not Path(file).is_file():
        return as_network(getattr(bcvjax.datasets, name.replace("-", "_"))(), **reading)
    return as_network(file, **reading)


def _deliver(result: Fit, form: str, folder: Folder | None) -> None:
    # The files come first, as a closed pipe ends the command. If they fail, the answer still shows.
    try:
        if folder is not None:
            folder.write(result)
    finally:
        if form == "json":
            _print(export.json_text(result.to_dict()))
        elif form == "csv":
            _print(export.csv_text(result.to_frame()))
        else:
            _print(f"{result.summary(None) if form == 'all' else result}\n")


def _print(text: str) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A redirected stdout may otherwise have a code page that lacks the user's names.
        sys.stdout.reconfigure(encoding="utf-8")
    sys.stdout.write(text)


@contextmanager
def _ending_at_once_on_interrupt() -> Iterator[None]:
    """Python's own handler would wait for a compilation or a running program to return."""
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
