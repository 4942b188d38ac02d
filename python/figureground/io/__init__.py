"""Files: images, archives, MATLAB data, the records of a batch, and writing them atomically."""
