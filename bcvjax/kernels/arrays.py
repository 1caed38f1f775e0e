"""Array types and conventions that every kernel shares."""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ParamSpec, TypeAlias, TypeVar

import jax
from jaxtyping import Array, Bool, Float, Int, Key, UInt32

# Host or device values. Under `jit` all are arrays, which a static checker cannot know.
if TYPE_CHECKING:
    ArrayLike: TypeAlias = Any
else:
    from jaxtyping import ArrayLike

RandomKey: TypeAlias = Key[Array, ""] | UInt32[ArrayLike, " 2"]
Count: TypeAlias = Int[ArrayLike, ""]
Flag: TypeAlias = Bool[ArrayLike, ""]
Scalar: TypeAlias = Float[ArrayLike, ""]

TINY = 1e-30

Parameters = ParamSpec("Parameters")
Returned = TypeVar("Returned")


def full_precision(function: Callable[Parameters, Returned]) -> Callable[Parameters, Returned]:
    """Multiply in true float32. Accelerators round to fewer bits unless asked."""

    @functools.wraps(function)
    def precise(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Returned:
        with jax.default_matmul_precision("highest"):
            return function(*args, **kwargs)

    return precise


def round_up(count: int, smallest: int, fine_from: int) -> int:
    """The next power of two, or from `fine_from` on also 1.5 times one.

    Arrays are padded to these sizes so that similar jobs share a compiled program.
    """
    power = max(smallest, 1 << max(count - 1, 0).bit_length())
    between = power * 3 // 4
    return between if power > fine_from and count <= between else power


def padded_groups(k: int) -> int:
    """The width of the arrays that hold `k` groups: 8, 16, 24, 32, 48, 64, ..."""
    return round_up(k, smallest=8, fine_from=16)
