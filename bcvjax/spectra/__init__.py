"""Bolla's sections 1 to 4: blown-up matrices under noise, and spectral clustering."""

from bcvjax.spectra._bound import Bound
from bcvjax.spectra._clusters import Clusters, spectral_clusters
from bcvjax.spectra._geometry import align, k_variance, subspace_distance
from bcvjax.spectra._input import SetAside
from bcvjax.spectra._normalised import (
    Correspondence,
    ModularitySpectrum,
    correspondence,
    modularity_eigenvalues,
    modularity_matrix,
    modularity_spectrum,
    two_cluster_bound,
)
from bcvjax.spectra._patterns import (
    PATTERNS,
    SHARES,
    Growth,
    blow_up,
    blown_up_bounds,
    blown_up_modularity,
    blown_up_values,
    group_sizes,
    growth_conditions,
    noise_edge,
    noise_limit,
    wigner_noise,
)
from bcvjax.spectra._random import (
    chernoff_bound,
    protrusion_bound,
    protrusion_probability,
    random_graph,
    random_table,
    sparsify,
)
from bcvjax.spectra._structure import (
    Perturbation,
    Skeleton,
    Structure,
    perturbation,
    skeleton,
    structural_values,
)

__all__ = [
    "PATTERNS",
    "SHARES",
    "Bound",
    "Clusters",
    "Correspondence",
    "Growth",
    "ModularitySpectrum",
    "Perturbation",
    "SetAside",
    "Skeleton",
    "Structure",
    "align",
    "blow_up",
    "blown_up_bounds",
    "blown_up_modularity",
    "blown_up_values",
    "chernoff_bound",
    "correspondence",
    "group_sizes",
    "growth_conditions",
    "k_variance",
    "modularity_eigenvalues",
    "modularity_matrix",
    "modularity_spectrum",
    "noise_edge",
    "noise_limit",
    "perturbation",
    "protrusion_bound",
    "protrusion_probability",
    "random_graph",
    "random_table",
    "skeleton",
    "sparsify",
    "spectral_clusters",
    "structural_values",
    "subspace_distance",
    "two_cluster_bound",
    "wigner_noise",
]
