#include "figureground/extract/tiles.hpp"

#include "figureground/hierarchy/watershed.hpp"

namespace figureground {

Partition tiled_basins(ConstView<Label> basins, ConstView<float> contours, Index tile,
                       Workers& workers) {
  require(basins.empty() || basins.is(contours.shape), "the basins must have the contours' shape");
  require(tile > 0, "the tile must be at least one pixel");
  Partition tiles =
      basins.empty() ? watershed(contours, {}, workers) : Partition{Grid<Label>(basins.shape)};
  if (basins.empty()) basins = tiles.labels;
  // Tiles that touch differ in parity, which goes into the lowest bits beside one that is set.
  for (Index row = 0; row < basins.rows(); ++row) {
    const auto down = static_cast<std::uint32_t>(row / tile % 2);
    for (Index left = 0, across = 0; left < basins.cols(); left += tile, across ^= 1) {
      for (Index col = left; col < std::min(left + tile, basins.cols()); ++col) {
        const auto basin = static_cast<std::uint32_t>(basins(row, col));
        tiles.labels(row, col) = static_cast<Label>(4 * basin + 2 * (down ^ across) + 1);
      }
    }
  }
  tiles.count = static_cast<Label>(split_connected(tiles.labels, workers).size() - 1);
  return tiles;
}

}  // namespace figureground
