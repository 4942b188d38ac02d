"""Names for the types that recur."""

import os

import numpy as np
from numpy.typing import NDArray

PathLike = str | os.PathLike[str]
Shape = tuple[int, int]  # rows, columns

Bytes = NDArray[np.uint8]
Floats = NDArray[np.float32]
Labels = NDArray[np.int32]
Mask = NDArray[np.bool_]
Tree = tuple[int, Labels, Floats]  # a merge tree as the core takes it: leaves, merges, levels
