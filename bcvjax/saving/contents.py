"""A result as a JSON header and named arrays, and back."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from bcvjax.datasets import Dataset
from bcvjax.errors import InputError
from bcvjax.groups import Groups
from bcvjax.network import Network, as_index
from bcvjax.options import K, Options
from bcvjax.results import Fit, Selection, Stability
from bcvjax.saving.values import decode, encode
from bcvjax.sides import SIDES

Header = dict[str, Any]
Arrays = dict[str, np.ndarray]

_GROUPS = ("labels", "memberships", "activity")
_SEARCH = ("stop_reason", "split", "folds_run", "penalty_factor")
_STABILITY = ("ks", "row_labels", "column_labels")
_CREDITS = ("description", "credit", "licence")


@dataclass(frozen=True)
class SavedComplexity:
    """Stands for the user's complexity function, with its values at the scored candidates."""

    values: dict[K, float]

    def __call__(self, k1: int, k2: int) -> float:
        if (k1, k2) not in self.values:
            raise InputError(
                f"A saved result keeps complexity at the scored candidates only, and not at "
                f"{(k1, k2)}. Pass the function again."
            )
        return self.values[k1, k2]


def take_apart(result: Fit) -> tuple[Header, Arrays]:
    arrays = {"block_matrix": result.block_matrix}
    if result.unsaturated_rates is not None:
        arrays["unsaturated_rates"] = result.unsaturated_rates
    header = {
        "network": _network_header(result.network),
        "options": _options_header(result),
        "likelihood": result.likelihood,
        "unit": float(result.unit),
        "degree_shapes": [float(groups.degree_shape) for groups in (result.rows, result.columns)],
        "search": None,
    }
    arrays |= _parts("matrix", result.network.matrix, ("data", "indices", "indptr"))
    arrays |= _parts("missing", result.network.missing, ("data", "indices", "indptr"))
    for side in SIDES:
        arrays |= _parts(side, getattr(result, side), _GROUPS)
    if isinstance(result, Selection):
        header["search"] = {name: encode(getattr(result, name)) for name in _SEARCH}
        arrays |= {f"losses/{name}": column.to_numpy() for name, column in result.losses.items()}
        if result.stability is not None:
            arrays |= _parts("stability", result.stability, _STABILITY)
    return header, arrays


def assemble(header: Header, arrays: Arrays) -> Fit:
    network = _network(header["network"], arrays)
    rows, columns = (
        Groups(**_folder(arrays, side), degree_shape=float(shape))
        for side, shape in zip(SIDES, header["degree_shapes"], strict=True)
    )
    options, unit = _options(header["options"]), float(header["unit"])
    blocks, rates = arrays["block_matrix"], arrays.get("unsaturated_rates")
    fit = Fit(
        network, options, rows, columns, blocks, header["likelihood"], unit, unsaturated_rates=rates
    )
    _check_shapes(fit)
    if header["search"] is None:
        return fit
    repeats: dict[str, Any] = _folder(arrays, "stability")
    losses = pd.DataFrame(_folder(arrays, "losses"))
    if not ((losses.k1 == fit.k[0]) & (losses.k2 == fit.k[1])).any():
        raise ValueError("the chosen K has no loss")
    return Selection(
        **vars(fit),
        **{name: header["search"][name] for name in _SEARCH},
        losses=losses,
        stability=Stability(**repeats) if repeats else None,
    )


def _parts(folder: str, owner: Any, names: tuple[str, ...]) -> Arrays:
    return {f"{folder}/{name}": getattr(owner, name) for name in names}


def _folder(arrays: Arrays, folder: str) -> Arrays:
    start = f"{folder}/"
    return {name.removeprefix(start): a for name, a in arrays.items() if name.startswith(start)}


def _check_shapes(fit: Fit) -> None:
    if fit.rates.shape != fit.block_matrix.shape:
        raise ValueError("its arrays differ in size")
    for groups, nodes, k in zip(
        (fit.rows, fit.columns), fit.network.shape, fit.block_matrix.shape, strict=True
    ):
        shapes = groups.labels.shape, groups.memberships.shape, groups.activity.shape
        if shapes != ((nodes,), (nodes, k), (nodes, k)):
            raise ValueError("its arrays differ in size")
        if not np.array_equal(np.unique(groups.labels), np.arange(k)):
            raise ValueError("its labels do not match its groups")


def _options_header(result: Fit) -> Header:
    options = result.options
    given = {
        field.name: value
        for field in fields(options)
        if (value := getattr(options, field.name)) != field.default
        or field.name in ("method", "seed")
    }
    if options.complexity is not None:
        scored = (
            result.losses[["k1", "k2"]].values.tolist() if isinstance(result, Selection) else []
        )
        given["complexity"] = [[*k, float(options.complexity(*k))] for k in scored]
    return {name: encode(value) for name, value in given.items()}


def _options(stored: Header) -> Options:
    given = {name: decode(value) for name, value in stored.items()}
    if "complexity" in given:
        given["complexity"] = SavedComplexity({(a, b): d for a, b, d in given["complexity"]})
    return Options(**given)


def _network_header(network: Network) -> Header:
    header: Header = {
        "row_names": encode(network.row_names.tolist()),
        "column_names": encode(network.column_names.tolist()),
        "notes": list(network.notes),
    }
    if isinstance(network, Dataset):
        header["dataset"] = {name: getattr(network, name) for name in _CREDITS}
        header["metadata"] = [
            [encode([name, column.tolist()]) for name, column in table.items()]
            for table in (network.row_metadata, network.column_metadata)
        ]
    return header


def _network(stored: Header, arrays: Arrays) -> Network:
    rows, columns = (as_index(decode(stored[name])) for name in ("row_names", "column_names"))
    shape = len(rows), len(columns)
    matrix, missing = (_sparse(_folder(arrays, name), shape) for name in ("matrix", "missing"))
    if "dataset" not in stored:
        return Network(matrix, rows, columns, missing=missing, notes=stored["notes"])
    row_table, column_table = map(_metadata, stored["metadata"], (rows, columns))
    return Dataset(matrix + missing * np.nan, row_table, column_table, **stored["dataset"])


def _metadata(stored: list[Any], names: pd.Index) -> pd.DataFrame:
    columns = {name: pd.Series(cells, names) for name, cells in decode(stored)}
    return pd.DataFrame(columns, names)


def _sparse(parts: Arrays, shape: K) -> sp.csr_array:
    matrix = sp.csr_array((parts["data"], parts["indices"], parts["indptr"]), shape)
    # SciPy's compiled loops trust the indices.
    matrix.check_format(full_check=True)
    return matrix
