"""Fits the classic model, the cue network and the object network to labelled photos."""
