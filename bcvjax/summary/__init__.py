"""A result in words, for a terminal or a notebook."""
