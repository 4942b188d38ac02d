"""`segment` and its stages: cues → graph → embedding → contours → hierarchy → scene."""
