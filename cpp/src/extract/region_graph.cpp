#include "figureground/extract/region_graph.hpp"

#include <cmath>
#include <limits>

#include "figureground/core/disjoint_sets.hpp"
#include "figureground/hierarchy/watershed.hpp"

namespace figureground {
namespace {

// Numbers the pieces, and returns how many there are.
Label split_into_tiles(ConstView<Label> basins, Index tile, Grid<Label>& regions,
                       Workers& workers) {
  const auto cols = static_cast<Label>(basins.cols());
  DisjointSets pieces(basins.size());
  for (Label row = 0, i = 0; row < basins.rows(); ++row) {
    workers.check();
    const bool joins_above = row % tile != 0;
    for (Label col = 0, within = 0; col < cols; ++col, ++i) {
      if (within != 0 && basins[i] == basins[i - 1]) pieces.unite(i - 1, i);
      if (joins_above && basins[i] == basins[i - cols]) pieces.unite(i - cols, i);
      if (++within == tile) within = 0;
    }
  }
  Label count = 0;
  for (Label i = 0; i < basins.size(); ++i) {
    const Label root = pieces.find(i);
    regions[i] = root == i ? count++ : regions[root];
  }
  return count;
}

}  // namespace

RegionGraph build_region_graph(ConstView<Label> basins, ConstView<float> contours,
                               ConstView<float> ownership, Index tile, Workers& workers) {
  const Shape shape = contours.shape;
  require(!contours.empty() && contours.channels == 1 && ownership.is(shape, 2) &&
              (basins.empty() || basins.is(shape)),
          "the basins, contours and ownership must have one shape");
  require(std::ranges::all_of(contours.values(), [](float value) { return std::isfinite(value); }),
          "the contours must be finite");
  require(tile > 0, "the tile must be at least one pixel");
  require(shape.pixels() < std::numeric_limits<Label>::max() / 2, "the image is too large");
  const Partition flooded = basins.empty() ? watershed(contours, {}, workers) : Partition{};
  if (basins.empty()) basins = flooded.labels;
  RegionGraph graph;
  graph.regions = Grid<Label>(shape);
  const Label count = split_into_tiles(basins, tile, graph.regions, workers);

  // Each region's links to higher numbers form a list, which is short because regions are small.
  std::vector<Label> newest(count, -1);
  std::vector<Label> older;
  const auto add_side = [&](Index p, Index q, Index axis) {
    const Label a = graph.regions[p];
    const Label b = graph.regions[q];
    if (a == b) return;
    const RegionPair pair{std::min(a, b), std::max(a, b)};
    Label link = newest[pair[0]];
    while (link >= 0 && graph.links[link] != pair) link = older[link];
    if (link < 0) {
      link = static_cast<Label>(older.size());
      older.push_back(std::exchange(newest[pair[0]], link));
      graph.links.push_back(pair);
      for (auto* sums : {&graph.length, &graph.contour, &graph.ownership}) sums->push_back(0);
    }
    const float towards_q = (ownership[2 * p + axis] + ownership[2 * q + axis]) / 2;
    graph.length[link] += 1;
    graph.contour[link] += std::max(contours[p], contours[q]);
    graph.ownership[link] += b < a ? towards_q : -towards_q;
  };
  for (Index row = 0, i = 0; row < shape.rows; ++row) {
    workers.check();
    for (Index col = 0; col < shape.cols; ++col, ++i) {
      if (col + 1 < shape.cols) add_side(i, i + 1, 1);
      if (row + 1 < shape.rows) add_side(i, i + shape.cols, 0);
    }
  }
  for (std::size_t link = 0; link < graph.links.size(); ++link) {
    graph.contour[link] /= graph.length[link];
    graph.ownership[link] /= graph.length[link];
  }
  return graph;
}

}  // namespace figureground
