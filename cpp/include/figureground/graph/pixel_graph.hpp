// The graph on a photo's pixels (eq. 1 and 14).
#pragma once

#include "figureground/graph/ordering_links.hpp"

namespace figureground {

// No contour cuts the graph outright, which keeps the order defined across it.
constexpr float kWeakestAffinity = 1e-8F;

struct AffinityOptions {
  float rho = 0.1F;  // the contour strength that divides an affinity by e
  int radius = 1;    // pixels within radius + 1/2 are joined: 1 gives the 8 neighbours
};

// Intervening-contour affinities exp(−max(edges on the line pq) / ρ), plus `links` as
// `ordering_links` returns them. Pixels are numbered in raster order; masked ones have empty rows,
// and no affinity crosses them.
Graph<float> pixel_graph(ConstView<float> edges, Mask mask, const AffinityOptions& options,
                         std::span<const Link> links, Workers& workers);

}  // namespace figureground
