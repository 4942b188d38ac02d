// How well a figure/ground order agrees with people's.
#pragma once

#include "figureground/metrics/regions.hpp"

namespace figureground::metrics {

struct Votes {
  Index right = 0;
  Index tied = 0;
  Index total = 0;
};

// Gives each region the median of `order`. Then every pair of 4-neighbours in different regions, of
// which just one is `marked` as the figure, votes: right if the marked side is higher.
Votes count_ordered_pairs(ConstView<double> order, LabelMap regions, Mask marked, Workers& workers);

}  // namespace figureground::metrics
