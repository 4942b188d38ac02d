"""Cutting a figure out of its ground."""

from figureground.extraction.colours import ColourModel
from figureground.extraction.cutout import Cutout
from figureground.extraction.matting import matte
from figureground.extraction.pipeline import extract

__all__ = ["ColourModel", "Cutout", "extract", "matte"]
