"""Real networks with their metadata, credit and licence.

Southern Women ships with the package. The others are downloaded once from pinned sources, or
read from the folder that the environment variable BCVJAX_DATA names.
"""

from bcvjax.datasets.loaders import Dataset, classic3, migration, senate107, southern_women

__all__ = ["Dataset", "classic3", "migration", "senate107", "southern_women"]
