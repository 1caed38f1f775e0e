"""A network on the devices, and its held-out tables."""

import numpy as np
import scipy.sparse as sp
from jaxtyping import Bool

from bcvjax.kernels.arrays import padded_groups
from bcvjax.kernels.sparse import Sparse, pack, padded_shape
from bcvjax.kernels.split import independent_splits, partition
from bcvjax.limits import check_memory
from bcvjax.options import Options
from bcvjax.search.parallel import Workers, seed_key

_BYTES_PER_ENTRY = 70


class Folds:
    """Splits of one matrix. Index `count` stands for the whole matrix, with nothing held out."""

    def __init__(
        self,
        matrix: sp.csr_array,
        missing: sp.csr_array,
        options: Options,
        workers: Workers,
        classes: int,
    ) -> None:
        self.shape: tuple[int, int] = matrix.shape
        self.edges: int = matrix.nnz
        self.pairs = self.shape[0] * self.shape[1] - missing.nnz
        self.options, self.workers = options, workers
        self.key = seed_key(options.seed)
        self.count = options.splits or min(options.folds, max(self.shape[0] * self.shape[1], 2))
        if options.split == "exact":
            classes = max(classes, *padded_shape(self.shape))
        self.is_exact = max(self.shape) <= classes
        cells = np.prod([min(size, classes) for size in padded_shape(self.shape)], dtype=float)
        check_memory(
            (self.edges + missing.nnz) * _BYTES_PER_ENTRY + cells * (9 * self.count + 24),
            f"splitting {self.edges:,} edges of a {self.shape[0]:,} × {self.shape[1]:,} network",
        )
        self._adjacency = workers.replicate(pack(matrix, missing))
        self._classes = classes

    def fold(self, index: int) -> tuple[Sparse, Bool[np.ndarray, "row_classes column_classes"]]:
        """The matrix on the fold's device, and the table of the pairs that it holds out."""
        if index < self.count:
            return self._adjacency(index), self._tables[index]
        adjacency = self._adjacency(0)
        return adjacency, np.zeros([min(size, self._classes) for size in adjacency.shape], bool)

    def split(self) -> None:
        """Draw the tables. A fit at a known K needs none."""
        adjacency, options = self._adjacency(0), self.options
        if options.splits is None:
            tables = partition(self.key, adjacency, self.count, self._classes)
        else:
            share = np.float32(options.train_share)
            tables = independent_splits(self.key, adjacency, self.count, share, self._classes)
        self._tables = np.asarray(tables)

    def check_room(self, k: tuple[int, int], copies: float) -> None:
        """Refuse a K for which `copies` arrays of nodes by groups cannot fit."""
        width = padded_groups(max(k))
        needed = 4.0 * width * sum(self._adjacency(0).shape) * copies
        check_memory(needed, f"fitting {k[0]} × {k[1]} groups to {sum(self.shape):,} nodes")
