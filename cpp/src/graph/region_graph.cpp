#include "figureground/graph/region_graph.hpp"

#include <cmath>
#include <numeric>

#include "core/pair_sums.hpp"
#include "figureground/graph/pixel_graph.hpp"

namespace figureground {
namespace {

constexpr float kAffinitiesPerSide = 3;  // with 8 neighbours, that cross a straight border

void absorb(RegionLink& sum, const RegionLink& other) {
  sum.length += other.length;
  sum.contour += other.contour;
  sum.ownership += other.ownership;
  sum.weight += other.weight;
}

Grid<std::uint8_t> unmasked(ConstView<Label> regions) {
  if (std::ranges::find(regions.values(), 0) == regions.values().end()) return {};
  Grid<std::uint8_t> mask(regions.shape);
  std::ranges::transform(regions.values(), mask.row(0), [](Label label) { return label != 0; });
  return mask;
}

}  // namespace

std::vector<RegionLink> region_links(ConstView<Label> regions, ConstView<float> edges,
                                     ConstView<float> ownership, float rho,
                                     const OrderingOptions& ordering, Workers& workers,
                                     ConstView<float> known_order) {
  require(edges.channels == 1 && regions.is(edges.shape), "regions must have the edges' shape");
  require(rho > 0, "rho must be positive");
  const auto ordering_rows = ownership.empty()
                                 ? std::vector<std::vector<Link>>{}
                                 : ordering_links_by_row(edges, ownership, unmasked(regions),
                                                         ordering, workers, known_order);

  const Index cols = regions.cols();
  const auto add_row = [&](Index row, PairSums<RegionLink>& sums) {
    const auto add_side = [&](Index p, Index q, Index axis) {
      if (regions[p] == 0 || regions[q] == 0) return;
      RegionLink& link = sums.at(regions[p], regions[q]);
      const float contour = std::max(edges[p], edges[q]);
      link.length += 1;
      link.contour += contour;
      link.weight += kAffinitiesPerSide * std::max(std::exp(-contour / rho), kWeakestAffinity);
      if (ownership.empty()) return;
      const float towards_q = (ownership[2 * p + axis] + ownership[2 * q + axis]) / 2;
      link.ownership += regions[q] == link.a ? towards_q : -towards_q;
    };
    for (Index p = row * cols, end = p + cols; p < end; ++p) {
      if (p + 1 < end && regions[p] != regions[p + 1]) add_side(p, p + 1, 1);
      if (row > 0 && regions[p] != regions[p - cols]) add_side(p - cols, p, 0);
    }
    if (ordering_rows.empty()) return;
    for (const Link& link : ordering_rows[row]) {
      const Label from = regions[link.from];
      const Label to = regions[link.to];
      if (from < to) sums.at(from, to).weight += link.weight;
    }
  };
  return sum_pairs<RegionLink>(regions.shape, workers, add_row, absorb);
}

Graph<float> region_graph(std::span<const RegionLink> links, Label regions) {
  require(regions >= 0, "the number of regions must not be negative");
  Graph<float> graph;
  graph.starts.assign(Index{regions} + 2, 0);
  for (const RegionLink& link : links) {
    require(link.a >= 1 && link.a < link.b && link.b <= regions, "a label is out of range");
    ++graph.starts[link.a + 1];
    ++graph.starts[link.b + 1];
  }
  std::partial_sum(graph.starts.begin(), graph.starts.end(), graph.starts.begin());
  graph.neighbours.resize(graph.starts.back());
  graph.weights.resize(graph.starts.back());
  const auto add = [&](Label from, Label to, std::complex<float> weight) {
    const Index entry = graph.starts[from]++;
    graph.neighbours[entry] = to - 1;
    graph.weights[entry] = weight;
  };
  for (const RegionLink& link : links) {
    add(link.a, link.b, link.weight);
    add(link.b, link.a, std::conj(link.weight));
  }
  graph.starts.pop_back();
  return graph;
}

}  // namespace figureground
