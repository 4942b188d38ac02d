"""Many photos: find them, then bring each one's results up to date, here or on Dask."""
