"""What a sweep consists of, as plain data. A stored sweep is read with this alone."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple

NETWORK_DEFAULTS: dict[str, Any] = {
    "setting": "table1-3x3",
    "proportions": "balanced",
    "r": 0.1,
    "n": 200,
    "degree_sigma": 0.0,
    "family": "bernoulli",
    "overdispersion": 0.5,
    "missing": 0.0,
}


class Job(NamedTuple):
    """A method on a cell. Cells that differ only in options foreign to the method share a `key`."""

    key: str
    cell: dict[str, Any]
    replicates: int
    method: str
    network: dict[str, Any]
    options: dict[str, Any]


@dataclass(frozen=True)
class Design:
    """A checked specification. `replicates` has a count for each of `cells`."""

    seed: int
    cells: list[dict[str, Any]]
    replicates: list[int]
    methods: dict[str, dict[str, Any]]
    options: dict[str, Any]
    settings: dict[str, dict[str, Any]]
    losses: bool
    version: str

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(name for cell in self.cells for name in cell))

    def jobs(self) -> Iterator[Job]:
        for cell, replicates in zip(self.cells, self.replicates, strict=True):
            values = self.options | cell
            network = {name: values.get(name, usual) for name, usual in NETWORK_DEFAULTS.items()}
            for name, method in self.methods.items():
                options = {key: values[key] for key in method["options"] if key in values}
                own_setting = self.settings.get(network["setting"])
                key = digest(self.seed, network, own_setting, name, method["version"], options)
                yield Job(key, cell, replicates, name, network, options)

    def differences(self, other: "Design") -> list[str]:
        """The parts that differ, apart from the order of things and the number of replicates."""
        ours, theirs = (
            asdict(design) | {"cells": sorted(map(digest, design.cells)), "replicates": None}
            for design in (self, other)
        )
        return [name for name in ours if ours[name] != theirs[name]]

    def covering(self, other: "Design") -> "Design":
        """This design, with as many replicates in each cell as either of the two has."""
        theirs = dict(zip(map(digest, other.cells), other.replicates, strict=True))
        pairs = zip(self.cells, self.replicates, strict=True)
        return replace(self, replicates=[max(count, theirs[digest(cell)]) for cell, count in pairs])


def digest(*values: Any) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:16]
