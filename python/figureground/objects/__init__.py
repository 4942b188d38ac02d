"""Whole objects, who hides whom, and layers that can be moved."""
