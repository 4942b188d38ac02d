"""A graph in the form that the core takes."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Graph(NamedTuple):
    """The Hermitian M = C∘e^{iΘ} in compressed rows, as SciPy's `csr_array` takes them."""

    weights: NDArray[np.complexfloating]
    neighbours: NDArray[np.int32]
    starts: NDArray[np.int64]
