// mPb, and the local part of gPb: weighted sums of half-disc gradients.
#pragma once

#include "figureground/cues/half_discs.hpp"

namespace figureground {

// L* at radii 3, 5 and 10; then a*, b* and texture, each at radii 5, 10 and 20.
constexpr Index kGradients = 12;

// One (H, W, kOrientations) sum for each row of `weights`, which has kGradients columns.
// A fitted parabola can dip below zero, and so can these.
std::vector<Grid<float>> multiscale_contours(ConstView<float> rgb, ConstView<float> weights,
                                             Mask mask, Workers& workers);

}  // namespace figureground
