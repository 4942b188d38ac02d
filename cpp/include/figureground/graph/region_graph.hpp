// Maire's graph with a node for each region: the pixel graph's entries, summed between regions.
#pragma once

#include "figureground/graph/ordering_links.hpp"

namespace figureground {

// What lies between two regions. An ordering link may join two that do not touch.
struct RegionLink {
  Label a = 0;  // the lower label
  Label b = 0;
  float length = 0;            // of their border, in pixel sides
  float contour = 0;           // summed along it
  float ownership = 0;         // likewise; positive if `a` owns it
  std::complex<float> weight;  // M_ab of eq. 14
};

// Sorted by (a, b). Label 0 is masked out. `ownership` and `known_order` may be empty; see
// `ordering_links` for them, and `AffinityOptions` for `rho`.
std::vector<RegionLink> region_links(ConstView<Label> regions, ConstView<float> edges,
                                     ConstView<float> ownership, float rho,
                                     const OrderingOptions& ordering, Workers& workers,
                                     ConstView<float> known_order = {});

// Node i is the region labelled i + 1. Nothing within a region counts, so its degree grows with
// its border and not with its area.
Graph<float> region_graph(std::span<const RegionLink> links, Label regions);

}  // namespace figureground
