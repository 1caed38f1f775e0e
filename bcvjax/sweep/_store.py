"""A sweep's folder. Results are only ever appended, so a kill can tear at most the last line."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path

from bcvjax.atomic import write_text
from bcvjax.errors import InputError
from bcvjax.sweep._design import Design
from bcvjax.sweep._result import Record, Records, Sweep

FORMAT = 1
DESIGN, JOURNAL, TABLE = "sweep.json", "replicates.jsonl", "results.csv"
_PART_NAMES = {"cells": "grid", "version": "version of bcvjax", "losses": "value of losses"}


def load(folder: str | os.PathLike[str]) -> Sweep:
    """Open a stored sweep, finished or not. This runs none of its methods."""
    return Sweep(_read_design(Path(folder)), _read_records(Path(folder)))


@contextmanager
def journal(folder: Path, design: Design) -> Iterator[tuple[Records, Callable[[Record], None]]]:
    """The records stored so far, and the function that stores another."""
    _claim(folder, design)
    with (folder / JOURNAL).open("a+b", buffering=0) as file:
        if file.tell():
            file.seek(-1, os.SEEK_END)
            file.write(b"" if file.read(1) == b"\n" else b"\n")

        def append(record: Record) -> None:
            file.write(json.dumps(record, separators=(",", ":")).encode() + b"\n")

        try:
            yield _read_records(folder), append
        finally:
            write_text(folder / TABLE, load(folder).table.to_csv(index=False, lineterminator="\n"))


def _claim(folder: Path, design: Design) -> None:
    """Make the folder this design's, unless it is another's."""
    if (folder / DESIGN).exists():
        stored = _read_design(folder)
        if changed := [_PART_NAMES.get(part, part) for part in design.differences(stored)]:
            raise InputError(
                f"{folder} holds a different sweep (changed: {', '.join(changed)}). Only the "
                "number of replicates may change. Use a new folder, or delete this one."
            )
        design = design.covering(stored)
    elif (folder / TABLE).exists() or (folder / JOURNAL).exists() or folder.is_file():
        raise InputError(f"{folder} holds files that a sweep would overwrite. Use a new folder.")
    folder.mkdir(parents=True, exist_ok=True)
    write_text(folder / DESIGN, json.dumps({"format": FORMAT, **asdict(design)}) + "\n")


def _read_design(folder: Path) -> Design:
    try:
        stored = json.loads((folder / DESIGN).read_bytes())
        if (version := stored.pop("format")) == FORMAT:
            return Design(**stored)
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(
            f"{folder} holds no readable sweep ({error}). Give the folder that a sweep wrote."
        ) from error
    raise InputError(
        f"{folder} is in sweep format {version}, and this bcvjax reads {FORMAT}. Upgrade bcvjax."
    )


def _read_records(folder: Path) -> Records:
    """The last record of each replicate. One whose line is torn is absent, and so runs again."""
    records: Records = {}
    if (folder / JOURNAL).exists():
        with (folder / JOURNAL).open("rb") as file:
            for line in file:
                with suppress(ValueError, KeyError, TypeError):
                    record = json.loads(line)
                    records[record["job"], record["replicate"]] = record
    return records
