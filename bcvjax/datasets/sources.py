"""Where the data sets' files come from, and where they are kept."""

import hashlib
import os
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from bcvjax.errors import InputError, require

HOST = "https://raw.githubusercontent.com"


class Source(NamedTuple):
    """A folder of a repository at one commit, and the SHA-256 of each file wanted from it."""

    folder: str
    checksums: dict[str, str]


SOURCES = {
    "senate107": Source(
        "solivella/NetMix/2cdcf655a134aeb18791c7e9529734b2315a4887"
        "/tests/cosponsorship/cosponsor_data",
        {
            "senate-107.rds": "e1a77b79e18f0937b07d4debadb8a7f64309287a0ba15be407b5e8631cae6b63",
            "bills-107.rds": "91894e8cff1219455b94d747355edf558c466b45a36c40d3fb3688cfd83287c9",
            "dyad-data-107.rds": "023d43c370f87d18b080a158b9098a658e2550f31ee8d4b0c3cc7767f9697746",
        },
    ),
    "classic3": Source(
        "franrole/cclust_package/d301cf8d4073af5e972edd1a05320e2343ab8895/datasets",
        {"classic3.mat": "94989d2c1c884945ae960f173eb2ed1cc078c5eded6786f24d2d717274d767d4"},
    ),
    "migration": Source(
        "null2/globalmigration/15ac213664c939e77b1262d655998a92aa8c8a73",
        {
            "Data on the global flow of people_Version March2014.csv": (
                "85908f4cf06c73a301edca1a39c83b257eda0c817b252af4c4efaa9ac6d28ce4"
            )
        },
    ),
}


def files(dataset: str) -> list[Path]:
    """The data set's verified files, in the order of `SOURCES`, downloaded if they are absent."""
    root = os.environ.get("BCVJAX_DATA") or require("pooch", "datasets").os_cache("bcvjax")
    folder = Path(root).expanduser() / dataset / "original"
    source = SOURCES[dataset]
    return [
        _verified(folder / name, f"{HOST}/{source.folder}/{quote(name)}", checksum)
        for name, checksum in source.checksums.items()
    ]


def _verified(path: Path, url: str, checksum: str) -> Path:
    if path.is_file():
        # A file that is there may be the user's own, so it is never overwritten.
        if hashlib.sha256(path.read_bytes()).hexdigest() != checksum:
            raise InputError(
                f"{path} does not match its checksum. Remove it, or replace it with {url}"
            )
        return path
    pooch = require("pooch", "datasets")
    try:
        pooch.retrieve(url, f"sha256:{checksum}", fname=path.name, path=path.parent)
    except (OSError, ValueError) as error:
        cause = "its checksum differs" if "SHA256" in str(error) else type(error).__name__
        raise InputError(
            f"Could not download {path.name} ({cause}). Get it from {url} and save it as {path}, "
            "or set BCVJAX_DATA to a folder that holds it as "
            f"{path.relative_to(path.parents[2])}."
        ) from error
    return path
