// The gradients of Martin, Fowlkes and Malik: how much the two halves of a disc differ.
#pragma once

#include <vector>

#include "figureground/core/grid.hpp"
#include "figureground/core/workers.hpp"

namespace figureground {

constexpr Index kOrientations = 8;

// Histogram bins at first, first + spacing, ... A value counts towards those within `reach` of it.
struct Bins {
  int count;
  float first;
  float spacing;
  float reach;
};

// A disc of `radius` pixels on histograms pooled over squares of side 2^level.
struct Disc {
  int level;
  int radius;  // at most 5
};

// For each disc, the χ² distance between the histograms of its halves, about 0 to 1, in
// kOrientations channels at the resolution of its level. Discs come in order of level.
std::vector<Grid<float>> half_disc_gradients(ConstView<float> values, const Bins& bins,
                                             std::span<const Disc> discs, Workers& workers);

// Replaces each channel by the height of a parabola fitted across its contour. This joins the two
// peaks that a disc gives on either side of a line.
Grid<float> fit_parabolas(ConstView<float> gradient, int radius, Workers& workers);

}  // namespace figureground
