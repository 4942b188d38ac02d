// The small regions over which the guided E step shares its evidence.
#pragma once

#include "figureground/hierarchy/partition.hpp"

namespace figureground {

// The connected pieces of `basins` within squares of `tile` pixels a side, so that a basin which
// leaks through a gap in a contour does not carry one label far. Empty `basins` stand for the
// watershed of `contours`.
Partition tiled_basins(ConstView<Label> basins, ConstView<float> contours, Index tile,
                       Workers& workers);

}  // namespace figureground
