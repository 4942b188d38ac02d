"""Pictures of a scene, made with Pillow and NumPy alone."""

from figureground.plots.sheet import overview

__all__ = ["overview"]
