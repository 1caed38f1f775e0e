"""One side of a fitted model."""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Float, Int


@dataclass(frozen=True, eq=False)
class Groups:
    """The labels of one side's nodes, and what predictions need.

    The model's means are `rows.activity @ rates @ columns.activity.T`. Activities are
    Gamma(a, a) within a group, and `degree_shape` is a: small if degrees are very unequal.
    """

    labels: Int[np.ndarray, " nodes"]
    memberships: Float[np.ndarray, "nodes k"]
    activity: Float[np.ndarray, "nodes k"]
    degree_shape: float

    @property
    def k(self) -> int:
        return self.memberships.shape[1]

    @property
    def sizes(self) -> Int[np.ndarray, " k"]:
        return np.bincount(self.labels, minlength=self.k)

    @property
    def confidence(self) -> Float[np.ndarray, " nodes"]:
        """The probability of each node's own label."""
        return self.memberships[np.arange(len(self.labels)), self.labels]

    def rearranged(
        self, nodes: Int[np.ndarray, " nodes"], groups: Int[np.ndarray, " k"]
    ) -> "Groups":
        """The same groups, with nodes and groups taken in the given orders."""
        pick = np.ix_(nodes, groups)
        labels = np.argsort(groups)[self.labels[nodes]]
        return Groups(labels, self.memberships[pick], self.activity[pick], self.degree_shape)

    def by_size(self) -> Int[np.ndarray, " k"]:
        """The groups from largest to smallest; a tie goes to the one whose first node is first."""
        return np.lexsort((np.unique(self.labels, return_index=True)[1], -self.sizes))


def fill_empty(
    labels: Int[np.ndarray, " nodes"], memberships: Float[np.ndarray, "nodes k"]
) -> Int[np.ndarray, " nodes"]:
    """Give each empty group the node that loses least by moving there."""
    labels, k = labels.astype(np.int64), memberships.shape[1]
    own = memberships[np.arange(len(labels)), labels]
    for group in np.flatnonzero(np.bincount(labels, minlength=k) == 0):
        can_leave = np.bincount(labels, minlength=k)[labels] > 1
        labels[np.where(can_leave, memberships[:, group] - own, -np.inf).argmax()] = group
    return labels
