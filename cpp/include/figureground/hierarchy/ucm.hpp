// Ultrametric contour maps: from oriented contours to a hierarchy, and to and from pictures of it.
#pragma once

#include "figureground/hierarchy/merge_tree.hpp"

namespace figureground {

struct Hierarchy {
  Grid<Label> leaves;
  MergeTree tree;
};

// `oriented` has a channel for each of K orientations, whose normals are kπ/K from the column axis
// towards the row axis. See `merge_by_mean` for `small_area`.
Hierarchy owt_ucm(ConstView<float> oriented, Mask mask, float small_area, Workers& workers);

// The (2H + 1, 2W + 1) array of BSDS: pixels at odd places, and levels on the cracks and corners.
Grid<float> to_ucm2(ConstView<Label> leaves, const MergeTree& tree, Workers& workers);

// ucm2[2::2, 2::2] alone: the level at the corner below and to the right of each pixel.
Grid<float> corner_levels(ConstView<Label> leaves, const MergeTree& tree, Workers& workers);

Hierarchy from_ucm2(ConstView<float> ucm2, Workers& workers);

}  // namespace figureground
