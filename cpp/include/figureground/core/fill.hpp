// Values for masked pixels.
#pragma once

#include "figureground/core/grid.hpp"
#include "figureground/core/workers.hpp"

namespace figureground {

// A copy of `image` in which each masked pixel has the value of the nearest kept one, so that the
// mask's edge is no contour. The channels are the bytes of a pixel, of whatever type. `mask` must
// keep a pixel. Distances are Euclidean and exact (Meijster, Roerdink and Hesselink 2000).
Grid<std::uint8_t> fill_masked(ConstView<std::uint8_t> image, Mask mask, Workers& workers);

}  // namespace figureground
