"""The two modularity methods that Yang, Chen and Yang compare with. Unobserved pairs count as 0."""

from bcvjax.baselines._barber import barber_modularity, bimodularity
from bcvjax.baselines._modules import Modules
from bcvjax.baselines._projection import projection

__all__ = ["Modules", "barber_modularity", "bimodularity", "projection"]
