"""The methods that a sweep compares: the built-in ones, and users' functions."""

import hashlib
import inspect
import pickle
import pkgutil
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, fields
from functools import partial
from numbers import Number
from types import CodeType, FunctionType, MethodType
from typing import Any

import numpy as np

from bcvjax.errors import InputError
from bcvjax.network import Network
from bcvjax.options import METHOD_OPTIONS, Options
from bcvjax.selection import select

BUILT_IN = ("paper", "refined", "bimodularity", "projection")
_SELECT_OPTIONS = {field.name for field in fields(Options)} - {"method", "seed", "complexity"}


@dataclass(frozen=True)
class Method:
    """A function of a network, and the options that it takes. `version` changes with its code."""

    name: str
    function: Callable[..., Any]
    options: tuple[str, ...]
    takes_seed: bool = True
    version: str = ""

    def __call__(self, network: Network, seed: int, options: Mapping[str, Any]) -> Any:
        return self.function(network, **options, **({"seed": seed} if self.takes_seed else {}))


def as_methods(given: Any) -> dict[str, Method]:
    """Methods by name, from a list or a mapping of names, functions and "module:function"."""
    if isinstance(given, Mapping):
        named = [(str(name), method) for name, method in given.items()]
    else:
        listed = given if isinstance(given, list | tuple) else [given]
        named = [(_name_of(method), method) for method in listed]
    if not named or len(dict(named)) < len(named):
        raise InputError(
            "methods must list at least one method, and each name once. To name functions, "
            'use a mapping: {"mine": my_function, "paper": "paper"}.'
        )
    return {name: _as_method(name, method) for name, method in named}


def _name_of(method: Any) -> str:
    if isinstance(method, str):
        return method.rpartition(":")[2]
    return getattr(getattr(method, "func", method), "__name__", type(method).__name__)


def _as_method(name: str, method: Any) -> Method:
    if method in ("paper", "refined"):
        foreign = {
            option
            for owner in METHOD_OPTIONS
            if owner != method
            for option in METHOD_OPTIONS[owner]
        }
        options = tuple(sorted(_SELECT_OPTIONS - foreign))
        return Method(name, partial(select, method=method), options, version=method)
    if method in BUILT_IN:
        return Method(name, pkgutil.resolve_name(f"bcvjax.baselines:{method}"), (), version=method)
    if isinstance(method, str) and ":" in method:
        try:
            method = pkgutil.resolve_name(method)
        except (ImportError, AttributeError, ValueError) as error:
            raise InputError(
                f"The method {method!r} cannot be imported ({error}). Put its module on PYTHONPATH."
            ) from error
    if not callable(method):
        raise InputError(
            f"Unknown method {method!r}. Use {', '.join(BUILT_IN)}, a function of a network, "
            'or "module:function".'
        )
    parameters = list(inspect.signature(method).parameters.values())[1:]
    names = {p.name for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)}
    version = hashlib.sha256("\n".join(_ingredients(method, set())).encode()).hexdigest()[:16]
    return Method(name, method, tuple(sorted(names - {"seed"})), "seed" in names, version)


def _ingredients(value: Any, seen: set[int]) -> Iterator[str]:
    """What a function is made of, as text that is the same in every process."""
    if isinstance(value, FunctionType):
        if id(value) not in seen:
            seen.add(id(value))
            parts = value.__code__, value.__defaults__, value.__kwdefaults__, _captured(value)
            yield from _ingredients(parts, seen)
    elif isinstance(value, CodeType):
        yield from _ingredients((value.co_code, value.co_names, value.co_consts), seen)
    elif isinstance(value, partial):
        yield from _ingredients((value.func, value.args, value.keywords), seen)
    elif isinstance(value, MethodType):
        yield from _ingredients((value.__func__, getattr(value.__self__, "__dict__", None)), seen)
    elif isinstance(value, Mapping):
        yield from _ingredients(list(value.items()), seen)
    elif isinstance(value, list | tuple):
        yield f"{len(value)} items"
        for item in value:
            yield from _ingredients(item, seen)
    elif isinstance(value, set | frozenset):
        yield from sorted(map(repr, value))
    elif isinstance(value, np.ndarray):
        yield hashlib.sha256(pickle.dumps(value, protocol=4)).hexdigest()
    elif callable(value) and isinstance(value.__call__, MethodType):
        yield from _ingredients(value.__call__, seen)
    else:
        yield re.sub(r" at 0x\w+", "", repr(value))


def _captured(function: FunctionType) -> dict[str, Any]:
    """The constants and the neighbouring functions that a function reads from outside itself.

    Lists, dicts and other objects are left out: they are often state, such as a log or a cache.
    """
    scope = inspect.getclosurevars(function).nonlocals
    outer = {name: function.__globals__.get(name) for name in _names(function.__code__)} | {**scope}
    return {
        name: value
        for name, value in sorted(outer.items())
        if isinstance(value, Number | str | tuple | np.ndarray | partial)
        or (isinstance(value, FunctionType) and value.__module__ == function.__module__)
        or (name in scope and callable(value))
    }


def _names(code: CodeType) -> set[str]:
    inner = (_names(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return set(code.co_names).union(*inner)
