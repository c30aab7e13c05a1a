"""The functions that `evobot` exports, which join the layers below."""
