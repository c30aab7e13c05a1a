"""Experiments, the loops that run them, and the store that keeps them."""
