// Descriptions of the shape of the contours around a point (Berg and Malik; Ren et al.).
#pragma once

#include "figureground/core/grid.hpp"
#include "figureground/core/workers.hpp"

namespace figureground {

constexpr Index kDescriptorSize = 51 * 4;  // samples × orientation channels

// A row of unit length for each of `pixels`, given as raster indices. Samples lie on rings, are
// blurred in proportion to their radius, and are turned, with their channels, to the pixel's
// normal.
Grid<float> geometric_blur(ConstView<float> thin, ConstView<float> normal,
                           std::span<const Index> pixels, Workers& workers);

// For each pixel and shapeme, the similarity to it seen along the normal, less that seen against
// the normal. So a linear classifier of these changes its answer when the normal is reversed.
Grid<float> shapeme_features(ConstView<float> thin, ConstView<float> normal,
                             std::span<const Index> pixels, ConstView<float> shapemes,
                             Workers& workers);

}  // namespace figureground
