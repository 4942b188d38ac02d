// Conversions between plain and oriented contour maps.
#pragma once

#include "figureground/core/grid.hpp"
#include "figureground/core/workers.hpp"

namespace figureground {

// (cos 2θ, sin 2θ) of the normal θ, shortened where it is unclear, from the structure tensor of a
// thick or thin edge map.
Grid<float> estimate_normals(ConstView<float> edges, Workers& workers);

// Spreads `edges` over 8 orientations: in full along the contour, and less by the share
// `selectivity` across it. `normals` is as `estimate_normals` gives it.
Grid<float> orient(ConstView<float> edges, ConstView<float> normals, float selectivity,
                   Workers& workers);

struct ThinContours {
  Grid<float> strength;  // the strongest channel on its crest, and 0 elsewhere
  Grid<float> normal;    // radians, from the column axis towards the row axis
};

// Non-maximum suppression across the contour.
ThinContours thin_contours(ConstView<float> oriented, Workers& workers);

}  // namespace figureground
