"""The host's part of both methods: which candidates to evaluate next, and which to choose."""
