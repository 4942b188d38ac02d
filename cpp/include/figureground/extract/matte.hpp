// From a hard mask to an RGBA cutout.
#pragma once

#include "figureground/core/grid.hpp"
#include "figureground/core/workers.hpp"

namespace figureground {

// Near the outline of `figure`, a pixel is taken to be a mix I = αF + (1 - α)B of the figure's and
// the ground's colours nearby. The result holds α and F, not premultiplied, so that no ground shows
// as a halo. Where the two colours are too alike to tell, α is the smoothed mask. Pixels with α = 0
// are black, and those outside `present` are transparent and lend no colour.
Grid<std::uint8_t> cut_out(ConstView<std::uint8_t> image, Mask figure, Mask present,
                           Workers& workers);

}  // namespace figureground
