"""Reads and checks a specification, so that a mistake is refused before anything runs."""

import json
import math
import tomllib
from collections.abc import Mapping
from importlib import metadata
from itertools import product
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from bcvjax.errors import InputError
from bcvjax.limits import check_size
from bcvjax.options import Options, whole_number
from bcvjax.sweep._design import NETWORK_DEFAULTS, Design, digest
from bcvjax.sweep._methods import Method, as_methods
from bcvjax.sweep._result import OUTCOMES
from bcvjax.sweep._trial import model_of

MAX_LINES = 10_000_000
"""Cells x methods x replicates."""

_DEFAULTS: dict[str, Any] = {
    "seed": 0,
    "replicates": 100,
    "methods": ["refined"],
    "grid": None,
    "options": {},
    "settings": {},
    "losses": False,
}
_SETTING_KEYS = {"block_matrix", "row_proportions", "column_proportions"}


def parse(spec: str | PathLike[str] | Mapping[str, Any]) -> tuple[Design, dict[str, Method]]:
    """The design of a TOML file or a dict, and the functions that its methods name."""
    given = dict(spec) if isinstance(spec, Mapping) else _read(Path(spec))
    if unknown := [name for name in given if name not in _DEFAULTS]:
        raise InputError(
            f"The specification has no key {unknown[0]!r}. Its keys are {', '.join(_DEFAULTS)}; "
            "what varies goes under grid."
        )
    given = _DEFAULTS | given
    if not isinstance(given["losses"], bool):
        raise InputError(f"losses is {given['losses']!r}. Use true or false.")
    methods = as_methods(given["methods"])
    cells, replicates = _cells(given["grid"], given["replicates"], len(methods))
    options = {name: _value(name, value) for name, value in _table(given, "options").items()}
    used = set(options).union(*cells)
    design = Design(
        seed=whole_number(given["seed"], "seed", 0),
        cells=cells,
        replicates=replicates,
        methods={
            name: {"version": method.version, "options": sorted(used & set(method.options))}
            for name, method in methods.items()
        },
        options=options,
        settings=_settings(_table(given, "settings")),
        losses=given["losses"],
        version=metadata.version("bcvjax"),
    )
    _check_names(design, methods)
    _check_values(design)
    return design, methods


def _read(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            return tomllib.load(file)
    except (OSError, ValueError) as error:
        raise InputError(f"{path} cannot be read: {error}. A specification is TOML.") from error


def _table(given: Mapping[str, Any], name: str) -> Mapping[str, Any]:
    if not isinstance(given[name], Mapping):
        raise InputError(f"{name} is {given[name]!r}. Give a table of names and values.")
    return given[name]


def _cells(grids: Any, usual: Any, methods: int) -> tuple[list[dict[str, Any]], list[int]]:
    """Every combination within each grid, once, and its number of replicates."""
    grids = grids if isinstance(grids, list | tuple) else [grids]
    if not grids or not all(isinstance(grid, Mapping) and grid for grid in grids):
        raise InputError("The specification needs a grid, such as: [grid] n = [100, 200]")
    counts: dict[str, int] = {}
    cells, lines = {}, 0
    for grid in grids:
        replicates = whole_number(grid.get("replicates", usual), "replicates", 1)
        axes = {name: _axis(name, grid[name]) for name in grid if name != "replicates"}
        lines += math.prod(map(len, axes.values())) * replicates * methods
        if lines > MAX_LINES:
            raise InputError(
                f"The sweep has {lines:,} runs or more, and the limit is {MAX_LINES:,}. Divide it."
            )
        for values in product(*axes.values()):
            cell = dict(zip(axes, values, strict=True))
            key = digest(cell)
            cells[key], counts[key] = cell, max(replicates, counts.get(key, 0))
    if len({frozenset(cell) for cell in cells.values()}) > 1:
        raise InputError("The grids name different things. Give each the same keys.")
    return list(cells.values()), list(counts.values())


def _axis(name: str, values: Any) -> list[Any]:
    listed = list(values) if np.iterable(values) and not isinstance(values, str) else [values]
    if not listed:
        raise InputError(f"The grid lists no value for {name}. Give one or more.")
    return [_value(name, value) for value in listed]


def _value(name: str, value: Any) -> Any:
    """A value as it reads back from storage. Those of a network have one form, as seeds hash it."""
    if name == "n":
        return whole_number(value, name, 1)
    kind = type(NETWORK_DEFAULTS.get(name))
    if kind is float and isinstance(value, Real) and math.isfinite(value):
        # np.linspace gives 0.15000000000000002 where 0.15 is meant.
        return float(f"{value:.12g}")
    if kind is float or (kind is str and not isinstance(value, str)):
        raise InputError(f"{name} is {value!r}. Use a value like {NETWORK_DEFAULTS[name]!r}.")
    try:
        return json.loads(json.dumps(value, default=lambda x: x.tolist(), allow_nan=False))
    except (AttributeError, TypeError, ValueError) as error:
        raise InputError(
            f"{name} is {value!r}, which cannot be stored. Use finite numbers, text and lists."
        ) from error


def _settings(given: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    for name, parts in given.items():
        if not isinstance(parts, Mapping) or not {"block_matrix"} <= set(parts) <= _SETTING_KEYS:
            raise InputError(
                f"The setting {name!r} needs a block_matrix, and may have row_proportions and "
                "column_proportions."
            )
    return _value("settings", {name: dict(parts) for name, parts in given.items()})


def _check_names(design: Design, methods: Mapping[str, Method]) -> None:
    taken = sorted({option for method in methods.values() for option in method.options})
    for name in [*design.columns, *design.options]:
        if name not in NETWORK_DEFAULTS and name not in taken:
            raise InputError(
                f"Neither the networks nor these methods take {name!r}. "
                f"Use {', '.join([*NETWORK_DEFAULTS, *taken])}."
            )
    for name in design.columns:
        if name in design.options:
            raise InputError(f"{name} is in both grid and options. Keep it in one.")
        if name in ("method", "replicate", *OUTCOMES):
            raise InputError(f"{name} is a column of the results. Give the option another name.")


def _check_values(design: Design) -> None:
    for job in design.jobs():
        model = model_of(job.network, design.settings, np.random.default_rng(0))
        check_size(*model.shape, int(model.expected_entries))
        if (method := design.methods[job.method]["version"]) in ("paper", "refined"):
            Options(method=method, **job.options)
        if method == "paper" and model.family != "bernoulli":
            raise InputError(
                f"The paper's method takes binary data, and family is {model.family!r}. "
                "Sweep counts with the other methods."
            )
