"""Pure JAX fits."""
