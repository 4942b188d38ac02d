"""Fits the cue network. Needs the `train` extra."""
