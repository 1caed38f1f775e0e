"""How far two labellings of the same nodes agree."""

from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from jaxtyping import Int
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from bcvjax.errors import InputError


def adjusted_rand_index(a: Any, b: Any) -> float:
    """Hubert and Arabie's index: 1 for the same partition, and near 0 for unrelated ones."""
    table = _contingency(a, b)
    both, first, second = _pairs(table.data), _pairs(table.sum(1)), _pairs(table.sum(0))
    if both == first == second:
        return 1.0
    chance = first * second / _pairs(table.sum())
    return (both - chance) / ((first + second) / 2 - chance)


def misclustering(a: Any, b: Any) -> float:
    """The share of nodes that disagree under the best one-to-one matching of the groups.

    Where the numbers of groups differ, the nodes of every unmatched group count as wrong.
    """
    table = _contingency(a, b)
    table = table if table.shape[0] <= table.shape[1] else table.T.tocsr()
    # A spare partner lets any group go unmatched. Every weight is raised by 1, as 0 means no edge.
    raised = sp.csr_array((table.data + 1, table.indices, table.indptr), table.shape)
    weights = sp.hstack([raised, sp.eye_array(table.shape[0])], format="csr")
    matched = weights[min_weight_full_bipartite_matching(weights, maximize=True)].sum()
    return float(1 - (matched - table.shape[0]) / table.sum())


def _contingency(a: Any, b: Any) -> sp.csr_array:
    first, second = _codes(a), _codes(b)
    if len(first) != len(second) or not len(first):
        raise InputError(
            f"The labellings have {len(first):,} and {len(second):,} nodes. "
            "Give each a label for the same nodes, in the same order."
        )
    codes = first.astype(np.int32), second.astype(np.int32)
    return sp.csr_array((np.ones(len(first), np.int64), codes))


def _codes(labels: Any) -> Int[np.ndarray, " nodes"]:
    labels = np.asarray(labels) if hasattr(labels, "__array__") else pd.Series(labels, dtype=object)
    if labels.ndim != 1 or pd.isna(labels).any():
        raise InputError("A labelling is a flat list with no gaps. Leave out unlabelled nodes.")
    return pd.factorize(labels)[0]


def _pairs(counts: Any) -> int:
    return int(np.sum(counts * (counts - 1) // 2))
