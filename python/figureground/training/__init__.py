"""Fits the classic and the learned model to labelled photos."""
