"""A reader for each family of image files. Each gives its pixels to one library call."""
