// Long-range links that put one side of a contour in front of the other (eq. 12 and 13).
#pragma once

#include <vector>

#include "figureground/core/grid.hpp"
#include "figureground/core/workers.hpp"
#include "figureground/graph/graph.hpp"

namespace figureground {

struct OrderingOptions {
  float alpha = 0.01F;              // the weight of ordering against affinity
  float phi = 0.39269908F;          // π/8: the step in order across a contour, in radians
  float tau = 0.3F;                 // weaker contours give no link
  std::vector<float> distances{4};  // r: from the contour to each end of a link, in pixels
};

// One entry of α·C_fg∘e^{iΘ_fg}.
struct Link {
  Node from;
  Node to;
  std::complex<float> weight;
};

// Both directions of every link, sorted by (from, to), with repeats summed as complex numbers.
// `ownership` has two channels: a (row, column) vector towards the figure, of length |f|.
// Links start at the crest of `edges`, and are dropped if they leave the image or their part of the
// mask. `known_order`, if not empty, gives each link its own step: φ times the difference between
// its ends, up to a quarter turn.
std::vector<Link> ordering_links(ConstView<float> edges, ConstView<float> ownership, Mask mask,
                                 const OrderingOptions& options, Workers& workers,
                                 ConstView<float> known_order = {});

// The same before sorting and summing, by the row of the contour that each starts from.
std::vector<std::vector<Link>> ordering_links_by_row(ConstView<float> edges,
                                                     ConstView<float> ownership, Mask mask,
                                                     const OrderingOptions& options,
                                                     Workers& workers,
                                                     ConstView<float> known_order = {});

}  // namespace figureground
