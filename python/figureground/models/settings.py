"""The constants of the pipeline. Equations are those of Maire 2010."""

import math
from dataclasses import dataclass, fields

import numpy as np

from figureground._base import checks
from figureground.graphs.embedding import LEAST_TOLERANCE, MAX_VECTORS

GRAPHS = ("regions", "pixels")
MAX_RADIUS = 32
MAX_DISTANCES = 16
CLASSIC_TRUST = 0.1  # for the cues of Maire 2010, which get one owner in three wrong

_RANGES: dict[str, tuple[float, float]] = {
    "rho": (1e-3, 1e3),
    "radius": (1, MAX_RADIUS),
    "alpha": (0, 1e3),
    "region_gain": (0, 1e3),
    "phi": (0, math.pi),
    "tau": (0, 1),
    "distances": (1, 1e4),
    "n_vectors": (1, MAX_VECTORS),
    "tol": (LEAST_TOLERANCE, 1),
    "spectral_share": (0, 1),
    "spectral_half": (1e-6, 1e6),
    "small_area": (0, 1e9),
    "midpoint": (1e-6, 1 - 1e-6),
    "steepness": (1e-2, 1e2),
    "threshold": (0, 1),
    "ownership_trust": (0, 1),
}


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Each model carries fitted values; these defaults serve your own cues.

    To change one: `dataclasses.replace(fg.load_model("learned").settings, alpha=0)`.
    """

    graph: str = "pixels"  #: whose nodes are "pixels", as in the paper, or "regions": the leaves
    rho: float = 0.1  #: ρ of eq. 1: the contour strength that divides an affinity by e
    radius: int = 1  #: of the affinities, in pixels; 1 is the 8 neighbours
    alpha: float = 0.01  #: α of eq. 14: ordering against affinity; 0 is Normalized Cuts
    region_gain: float = 10.0  #: multiplies α on the region graph, where it can blur no contour
    phi: float = math.pi / 8  #: φ of eq. 13: the step in order across a contour
    tau: float = 0.3  #: τ: weaker contours give no ordering link
    distances: tuple[float, ...] = (4.0,)  #: r: from a contour to each end of its links, in pixels
    n_vectors: int = 17  #: eigenvectors, z₀ included
    tol: float = 0.02  #: the estimated relative error of their eigenvalues
    spectral_share: float = 0.2  #: of sPb in gPb
    spectral_half: float = 0.5  #: the sPb that counts as half strength
    small_area: float = 20.0  #: borders of regions up to about this many pixels are weakened
    merging: bool = False  #: redo the last merges with the cues' merge classifier, if they have one
    midpoint: float = 0.5  #: the mean strength that becomes level 0.5
    steepness: float = 1.0  #: the level's log-odds per unit of the mean strength's log-odds
    threshold: float = 0.25  #: the level of the default cut
    ownership_trust: float = 1.0  #: how far `extract` believes the cues' ownership and order

    def __post_init__(self) -> None:
        for name, kind in ((entry.name, entry.type) for entry in fields(self)):
            value, (low, high) = getattr(self, name), _RANGES.get(name, (0, 1))
            if kind is str:
                checks.choice(name, value, GRAPHS)
            elif kind is bool:
                if not isinstance(value, bool | np.bool_) and value != ():
                    raise TypeError(f"{name} is {value!r:.40}, expected True or False")
                value = bool(value)
            elif kind is int:
                value = checks.integer(name, value, int(low), high)
            elif kind is float:
                value = checks.number(name, value, low, high)
            elif isinstance(value, tuple | list):
                value = tuple(checks.number(name, item, low, high) for item in value)
            else:
                raise TypeError(f"{name} is {value!r}, expected a tuple of numbers")
            object.__setattr__(self, name, value)
        if len(self.distances) > MAX_DISTANCES:
            raise ValueError(f"distances has {len(self.distances)}, expected up to {MAX_DISTANCES}")
