"""Split a photo into regions, order them from back to front, and cut out the figure."""
