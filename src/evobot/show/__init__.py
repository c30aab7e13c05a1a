"""Figures and statistics, drawn without a display."""
