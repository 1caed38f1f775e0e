"""Open a file, unpack it, and hand it to the reader that its content calls for."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import IO, Any

from bs4.dammit import UnicodeDammit

from bcvjax.errors import InputError
from bcvjax.limits import check_file_size
from bcvjax.network import listing
from bcvjax.readers import delimited, graphs, matrices, pajek, ucinet, workbook
from bcvjax.readers.draft import Draft
from bcvjax.readers.layout import interpret
from bcvjax.readers.options import FOR_CELLS, Options

_COMPRESSED: dict[bytes, Any] = {b"\x1f\x8b": gzip, b"BZh91AY": bz2, b"\xfd7zXZ": lzma}
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_ZIP = b"PK\x03\x04"
_NOT_TEXT = (
    "It is not text, or is damaged or in a rare encoding. Export it as CSV in UTF-8 or as xlsx."
)
_DAMAGE = (
    OSError,
    EOFError,
    RuntimeError,
    ValueError,
    zlib.error,
    lzma.LZMAError,
    zipfile.BadZipFile,
)
_GROWTH = 6
_CHUNK = 1 << 26
_TEXT_FORMATS = (
    (r"\s*%%MatrixMarket", matrices.read_matrix_market),
    (r"\s*%\s*(bip|sym|asym)\b", matrices.read_konect),
    (r"(\s*+%.*+)*+\s*\*(vertices|net|network)\b", pajek.read_pajek),
    (r"\s*dl[\s,:]+(n|nr|nc|nm|format|title)\b", ucinet.read_dl),
    (r'(\s*+(#.*+|(creator|version)\s+("[^"]*"|\S+)))*+\s*graph\s*\[', graphs.read_gml),
)


@contextmanager
def naming(path: str | PathLike[str]) -> Iterator[None]:
    """Start any error's message with the name of the file."""
    try:
        yield
    except InputError as error:
        joint = ", " if re.match(r'line \d|sheet "', str(error)) else ": "
        raise InputError(f"{Path(path).name}{joint}{error}") from error.__cause__


def read_file(path: str | PathLike[str], options: Options) -> Draft:
    data = load(path)
    if is_workbook(data):
        options.allow("a workbook", "sheet", "skip", "header", *FOR_CELLS)
        return interpret(workbook.read_sheet(data, options), options)
    if data.startswith((_ZIP, b"\x93NUMPY")):
        return matrices.read_numpy(data, options)
    if re.match(rb"(\xef\xbb\xbf)?\s*<", data[:100]) and b"<graphml" in data[:10_000]:
        return graphs.read_graphml(data, options)
    data, notes = as_utf8(data, options.encoding)
    draft = _read_text(data, options)
    draft.notes[:0] = notes
    return draft


def _read_text(data: bytes, options: Options) -> Draft:
    start = data[:100_000].decode(errors="ignore")
    for pattern, reader in _TEXT_FORMATS:
        if re.match(pattern, start, re.IGNORECASE):
            return reader(data.decode(), options)
    if re.match(r'\s*(<(\?xml|!doctype|html)|\{\s*"|\[\s*[{\[]|version https://git)', start, re.I):
        raise InputError(
            "This is a web page, JSON, XML or a Git LFS pointer, and not a network file. "
            "Download the raw file, or export it as CSV."
        )
    options.allow("a text file", "separator", "encoding", "skip", "header", *FOR_CELLS)
    return interpret(delimited.read_sheet(data, options), options)


def load(path: str | PathLike[str]) -> bytes:
    """The file's bytes, unpacked."""
    path = Path(path).expanduser()
    try:
        with path.open("rb") as file:
            size = path.stat().st_size
            check_file_size(size, _GROWTH)
            data = file.read() if size else _read_within_limit(file)
    except OSError as error:
        raise InputError(f"Cannot open {path} ({error.strerror}). Check the path.") from error
    try:
        for magic, module in _COMPRESSED.items():
            if data.startswith(magic):
                data = _read_within_limit(module.open(io.BytesIO(data)))
        return _unzipped(data) if data.startswith(_ZIP) else data
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"It cannot be unpacked ({error}). Download or save it again.") from error


def _read_within_limit(stream: IO[bytes]) -> bytes:
    chunks: list[bytes] = []
    while chunk := stream.read(_CHUNK):
        chunks.append(chunk)
        check_file_size(sum(map(len, chunks)), _GROWTH)
    return b"".join(chunks)


def _unzipped(data: bytes) -> bytes:
    """The one file in an archive. Workbooks and npz files are archives too, and stay whole."""
    archive = zipfile.ZipFile(io.BytesIO(data))
    check_file_size(sum(member.file_size for member in archive.infolist()), _GROWTH)
    names = [n for n in archive.namelist() if not n.endswith("/") and not n.startswith("__MACOSX")]
    if is_workbook(data) or all(name.endswith(".npy") for name in names):
        return data
    if len(names) != 1:
        raise InputError(f"The archive holds {listing(names)}. Unpack it, and give one file.")
    inner = archive.read(names[0])
    return _unzipped(inner) if names[0].lower().endswith((".xlsx", ".ods", ".npz")) else inner


def is_workbook(data: bytes) -> bool:
    if not data.startswith(_ZIP):
        return data.startswith(_OLD_EXCEL)
    names = zipfile.ZipFile(io.BytesIO(data)).namelist()
    return any(name.startswith("xl/") or name == "content.xml" for name in names)


def as_utf8(data: bytes, encoding: str | None) -> tuple[bytes, list[str]]:
    """The text in UTF-8 with \\n after each line, and a note if its encoding was a guess."""
    notes, data = [], data.removeprefix(codecs.BOM_UTF8)
    if not data.isascii():  # ASCII is UTF-8 already, and a long file is not worth copying.
        decoded = UnicodeDammit(
            data, [encoding] if encoding else [], user_encodings=["utf-8", "windows-1252"]
        )
        used = decoded.original_encoding or "utf-8"
        if decoded.unicode_markup is None or decoded.contains_replacement_characters:
            raise InputError(_NOT_TEXT)
        if encoding and used != decoded.find_codec(encoding):
            raise InputError(f'It is not in encoding="{encoding}". Correct that, or leave it out.')
        if not encoding and not used.startswith("utf"):
            notes.append(f"Decoded as {used} (set encoding= if names look wrong).")
        data = decoded.unicode_markup.encode()
    if b"\0" in data:
        raise InputError(_NOT_TEXT)
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data, notes
