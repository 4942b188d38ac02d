"""Cues, their sources (classic, learned, depth), and the settings that are fitted to them."""
