"""Yang, Chen and Yang's assumptions, Theorem 1's rates and the appendix's bounds, evaluated."""

from bcvjax.theory._appendix import appendix_bounds
from bcvjax.theory._conditions import Conditions, conditions
from bcvjax.theory._population import PopulationSVD, population_svd

__all__ = ["Conditions", "PopulationSVD", "appendix_bounds", "conditions", "population_svd"]
