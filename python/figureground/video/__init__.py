"""A figure through the frames of a clip."""
