"""A graph in the form that the core takes."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Graph(NamedTuple):
    """The Hermitian M = C∘e^{iΘ} in compressed rows, as SciPy's `csr_array` takes them."""

    weights: NDArray[np.complexfloating]
    neighbours: NDArray[np.int32]
    starts: NDArray[np.int64]

    @classmethod
    def of_links(
        cls,
        first: NDArray[np.integer],
        second: NDArray[np.integer],
        weights: NDArray[Any],
        nodes: int,
    ) -> Graph:
        """From each pair once. A weight's angle is how far `first` lies in front of `second`."""
        rows, columns = np.r_[first, second], np.r_[second, first]
        by_row = np.lexsort((columns, rows))
        starts = np.r_[0, np.bincount(rows, minlength=nodes).cumsum()]
        return cls(np.r_[weights, weights.conj()][by_row], columns[by_row].astype(np.int32), starts)
