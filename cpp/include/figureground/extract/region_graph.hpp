// Small regions, and the boundaries between them.
#pragma once

#include <array>
#include <vector>

#include "figureground/core/grid.hpp"
#include "figureground/core/workers.hpp"

namespace figureground {

using RegionPair = std::array<Label, 2>;

struct RegionGraph {
  Grid<Label> regions;            // from 0, in raster order
  std::vector<RegionPair> links;  // the lower number first
  std::vector<float> length;      // of each link's boundary, in pixel sides
  std::vector<float> contour;     // its mean strength
  std::vector<float> ownership;   // its mean ownership: positive if the first region owns it
};

// The regions are the connected pieces of `basins` within squares of `tile` pixels a side, so that
// a basin which leaks through a gap in a contour does not carry one label far.
// Empty `basins` stand for the watershed of `contours`. `ownership` has two channels, (row,
// column), and points at the figure.
RegionGraph build_region_graph(ConstView<Label> basins, ConstView<float> contours,
                               ConstView<float> ownership, Index tile, Workers& workers);

}  // namespace figureground
