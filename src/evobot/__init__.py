"""Evolutionary robotics: bodies and brains, off-line and on board."""
