"""Readers for the files in which people's labels come. Every error names its file."""

from figureground.annotations.labels import read_boundaries, read_labels, read_segmentations
from figureground.annotations.maps import read_contours, read_grey, read_mask, read_soft_mask
from figureground.annotations.outlines import beside_boundary, boundary_map
from figureground.annotations.ownership import OwnershipLabels, ownership_of_layers, read_ownership

__all__ = [
    "OwnershipLabels",
    "beside_boundary",
    "boundary_map",
    "ownership_of_layers",
    "read_boundaries",
    "read_contours",
    "read_grey",
    "read_labels",
    "read_mask",
    "read_ownership",
    "read_segmentations",
    "read_soft_mask",
]
