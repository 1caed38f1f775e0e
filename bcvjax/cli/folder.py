"""The folder that --out names."""

import hashlib
import json
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

from bcvjax import atomic, export
from bcvjax.errors import InputError, MissingExtraError
from bcvjax.network import Network
from bcvjax.options import Options
from bcvjax.results import Fit, Selection

SAVED = "result.bcv"
FILES = (SAVED, "labels.csv", "losses.csv", "result.json", "summary.txt", "overview.png")
# Says which job wrote the files and what they held, so that a rerun can tell that it loses nothing.
RECEIPT = ".bcvjax-files.json"


class Folder:
    """Where one job's files go. Making it checks, before the job runs, that they can go there."""

    def __init__(
        self, path: str, network: Network, options: Options, inputs: Iterable[str], overwrite: bool
    ) -> None:
        self._path, self._overwrite = Path(path).expanduser(), overwrite
        self._inputs = [Path(name) for name in inputs if Path(name).is_file()]
        self._job = _fingerprint(network, options)
        self._check()

    def write(self, result: Fit) -> None:
        """Write the files. If that fails, save the result elsewhere, and say where."""
        try:
            self._check()
            self._write(result)
        except (OSError, InputError) as error:
            rescued = Path(tempfile.mkdtemp(prefix="bcvjax-")) / SAVED
            result.save(rescued)
            raise InputError(
                f"{error}\nThe result is safe in {rescued}. To write its files, run: "
                f"bcvjax show {rescued} --out DIR"
            ) from error
        print(f"Wrote {', '.join(self._present())} to {self._path}", file=sys.stderr)

    def _check(self) -> None:
        try:
            self._path.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self._path).close()
        except OSError as error:
            raise InputError(
                f"{self._path} cannot take the results ({error.strerror}). "
                "Give --out a folder that you can write to."
            ) from error
        ours = self._written_by_this_job()
        for name in self._present():
            file = self._path / name
            if not file.is_file() or any(map(file.samefile, self._inputs)):
                raise InputError(f"{file} is an input or a folder. Give --out another folder.")
            if not self._overwrite and ours.get(name) != _digest(file):
                raise InputError(
                    f"{file} exists, and is not this command's own earlier output. "
                    "Give --out another folder, or pass --overwrite."
                )

    def _present(self) -> list[str]:
        return [name for name in FILES if (self._path / name).exists()]

    def _written_by_this_job(self) -> dict[str, str]:
        try:
            return dict(json.loads((self._path / RECEIPT).read_bytes())[self._job])
        except (OSError, ValueError, LookupError, TypeError):
            return {}

    def _write(self, result: Fit) -> None:
        result.save(self._path / SAVED)
        # No file of another run may stay beside the new result.
        for name in FILES[1:]:
            (self._path / name).unlink(missing_ok=True)
        try:
            result.to_csv(self._path / "labels.csv")
            if isinstance(result, Selection):
                atomic.write_text(
                    self._path / "losses.csv",
                    result.losses.to_csv(index=False, lineterminator="\n"),
                )
            result.to_json(self._path / "result.json")
            atomic.write_text(self._path / "summary.txt", f"{result.summary(None)}\n")
            self._draw(result)
        finally:
            digests = {name: _digest(self._path / name) for name in self._present()}
            atomic.write_text(self._path / RECEIPT, export.json_text({self._job: digests}))

    def _draw(self, result: Fit) -> None:
        try:
            figure = result.plot()
        except MissingExtraError as error:
            print(f"No figure was drawn. {error}", file=sys.stderr)
            return
        with atomic.replacing(self._path / "overview.png") as file:
            figure.savefig(file, format="png", dpi=150)


def _fingerprint(network: Network, options: Options) -> str:
    names = network.row_names.tolist(), network.column_names.tolist()
    digest = hashlib.sha256(repr((options, names)).encode())
    for matrix in (network.matrix, network.missing):
        for array in (matrix.data, matrix.indices, matrix.indptr):
            digest.update(array.astype(float))
    return digest.hexdigest()


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
