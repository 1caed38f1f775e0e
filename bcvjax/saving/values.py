"""Names and metadata as JSON that keeps their types."""

import datetime as dt
import math
from collections.abc import Callable
from decimal import Decimal
from typing import Any, NamedTuple
from uuid import UUID
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from bcvjax.errors import InputError
from bcvjax.network import shortened


class _Codec(NamedTuple):
    kind: type
    to_json: Callable[[Any], Any]
    from_json: Callable[[Any], Any]


def encode(value: Any) -> Any:
    """The value itself where JSON has its type, and otherwise {tag: content}."""
    if isinstance(value, np.generic) and value.dtype.kind in "biufUS":
        value = value.item()
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float) and math.isfinite(value):
        return value
    if isinstance(value, list):
        return _encoded(value)
    for tag, codec in _CODECS.items():
        if isinstance(value, codec.kind):
            return {tag: codec.to_json(value)}
    raise InputError(
        f'"{shortened(value)}" is a {type(value).__name__}, which only pickle could store. Name '
        "the nodes with text, numbers, dates or tuples of these, or keep the labels with to_csv."
    )


def decode(stored: Any) -> Any:
    if isinstance(stored, list):
        return [decode(item) for item in stored]
    if not isinstance(stored, dict):
        return stored
    ((tag, content),) = stored.items()
    return _CODECS[tag].from_json(content)


def _encoded(items: Any) -> list[Any]:
    return [encode(item) for item in items]


def _moment(kind: type, parse: Callable[[str], Any]) -> _Codec:
    """A time keeps its named zone as well as its offset."""
    return _Codec(
        kind,
        lambda time: [time.isoformat(), getattr(time.tzinfo, "key", None)],
        lambda pair: parse(pair[0]).astimezone(ZoneInfo(pair[1])) if pair[1] else parse(pair[0]),
    )


# A subclass stands before its base.
_CODECS = {
    "tuple": _Codec(tuple, _encoded, lambda items: tuple(decode(items))),
    "frozenset": _Codec(frozenset, _encoded, lambda items: frozenset(decode(items))),
    "float": _Codec(float, str, float),
    "na": _Codec(type(pd.NA), lambda _: None, lambda _: pd.NA),
    "nat": _Codec(type(pd.NaT), lambda _: None, lambda _: pd.NaT),
    "bytes": _Codec(bytes, bytes.hex, bytes.fromhex),
    "decimal": _Codec(Decimal, str, Decimal),
    "uuid": _Codec(UUID, str, UUID),
    "timestamp": _moment(pd.Timestamp, pd.Timestamp),
    "datetime": _moment(dt.datetime, dt.datetime.fromisoformat),
    "datetime64": _Codec(np.datetime64, str, np.datetime64),
    "date": _Codec(dt.date, dt.date.isoformat, dt.date.fromisoformat),
    "time": _Codec(dt.time, dt.time.isoformat, dt.time.fromisoformat),
    "duration": _Codec(pd.Timedelta, str, pd.Timedelta),
    "timedelta": _Codec(
        dt.timedelta,
        lambda span: [span.days, span.seconds, span.microseconds],
        lambda parts: dt.timedelta(*parts),
    ),
    "period": _Codec(
        pd.Period,
        lambda period: [period.ordinal, period.freqstr],
        lambda pair: pd.Period(ordinal=pair[0], freq=pair[1]),
    ),
    "interval": _Codec(
        pd.Interval,
        lambda span: _encoded([span.left, span.right, span.closed]),
        lambda parts: pd.Interval(*decode(parts)),
    ),
}
