// The counts behind the BSDS boundary benchmark (Martin, Fowlkes and Malik 2004).
#pragma once

#include <span>
#include <vector>

#include "figureground/core/grid.hpp"
#include "figureground/core/workers.hpp"

namespace figureground::metrics {

struct BoundaryCounts {
  Index recalled = 0;  // people's pixels that found a match, summed over the people
  Index drawn = 0;     // all of the people's pixels
  Index correct = 0;   // detected pixels that found a match with anyone
  Index detected = 0;
};

// For each of the increasing `thresholds`: keeps `strength >= threshold`, thins that to lines, and
// matches it one to one with each of `truths` within `max_distance` pixels.
std::vector<BoundaryCounts> count_boundary_matches(ConstView<float> strength,
                                                   std::span<const Mask> truths,
                                                   std::span<const float> thresholds,
                                                   double max_distance, Workers& workers);

}  // namespace figureground::metrics
