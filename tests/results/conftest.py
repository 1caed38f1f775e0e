import numpy as np
import pandas as pd
import pytest

import bcvjax as bcv
from bcvjax.groups import Groups
from bcvjax.options import Options


@pytest.fixture(scope="session")
def labelled():
    """Builds a result from given labels, with no fitting."""

    def build(network, row_labels, column_labels, losses=None, **options):
        network = network if isinstance(network, bcv.Network) else bcv.Network(network)
        sides = []
        for labels in map(np.asarray, (row_labels, column_labels)):
            one_hot = np.eye(labels.max() + 1)[labels]
            sides.append(Groups(labels, one_hot, one_hot, 1e12))
        rows, columns = sides
        means = rows.activity.T @ network.matrix @ columns.activity
        means /= np.outer(rows.sizes, columns.sizes)
        table = pd.DataFrame(losses or [(rows.k, columns.k, 0.1)], columns=["k1", "k2", "loss"])
        return bcv.Selection(
            *(network, Options(**options), rows, columns, means, "bernoulli", 1.0),
            losses=table.assign(penalty=0.0, se=0.01),
            stop_reason="nothing better was near",
            split="exact",
            folds_run=10,
            penalty_factor=None,
        )

    return build


@pytest.fixture(scope="session")
def named(labelled):
    """Builds a (2, 2) result with the given row names, three or more."""

    def build(names, columns=("tea", "cake")):
        labels = (np.arange(len(names)) == len(names) - 1).astype(int)
        return labelled(bcv.Network(np.eye(2)[labels], names, columns), labels, [0, 1])

    return build


@pytest.fixture(scope="session")
def planted():
    """A binary table with clear groups: 24 and 16 rows, by 18 and 12 columns."""
    rows, columns = np.repeat([0, 1], [24, 16]), np.repeat([0, 1], [18, 12])
    rates = np.array([[0.8, 0.05], [0.05, 0.8]])[np.ix_(rows, columns)]
    entries = np.random.default_rng(0).random(rates.shape) < rates
    names = [f"r{i:02}" for i in range(40)], [f"c{j:02}" for j in range(30)]
    return pd.DataFrame(entries.astype(int), *names), rows, columns
