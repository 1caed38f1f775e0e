"""Pure JAX building blocks: sparse products, splits, SVD, k-means and losses."""
