"""The whole objects of a photo, from back to front."""
