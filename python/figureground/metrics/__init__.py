"""The BSDS benchmark's scores for boundaries and regions, and scores for order, masks and clips.

Each score takes two iterables with one item for each image, the results and the truths. It reads
them as it goes, so generators keep memory flat.
"""

from figureground.annotations import boundary_map
from figureground.metrics.boundary import BoundaryScores, OperatingPoint, boundaries
from figureground.metrics.clip import ClipScores, clips
from figureground.metrics.mask import MaskScores, masks
from figureground.metrics.matching import match_pixels
from figureground.metrics.ownership import (
    ContourOwnership,
    contour_ownership,
    local_ownership,
    order_accuracy,
)
from figureground.metrics.plots import plot_precision_recall
from figureground.metrics.region import RegionMeasure, RegionScores, regions

__all__ = [
    "BoundaryScores",
    "ClipScores",
    "ContourOwnership",
    "MaskScores",
    "OperatingPoint",
    "RegionMeasure",
    "RegionScores",
    "boundaries",
    "boundary_map",
    "clips",
    "contour_ownership",
    "local_ownership",
    "masks",
    "match_pixels",
    "order_accuracy",
    "plot_precision_recall",
    "regions",
]
