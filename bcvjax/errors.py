"""Errors that the user can put right."""

import importlib
from types import ModuleType


class InputError(ValueError):
    """Bad data or options. The message names the cause and the remedy."""


class MissingExtraError(ImportError):
    """An optional dependency is absent. The message gives the install command."""


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency that the named extra installs."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f'This needs {module}. In your clone of bcvjax, run: pip install ".[{extra}]"'
        ) from error
