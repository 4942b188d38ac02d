// Sampling-Expectation whose E step shares evidence between regions that no contour separates.
#pragma once

#include <array>

#include "figureground/extract/sampling_expectation.hpp"

namespace figureground {

using RegionPair = std::array<Label, 2>;

// The E step finds the regions' log-odds x that minimise
//
//   Σ_i area_i (x_i - evidence_i - region_colour · c_i)² + Σ_ij affinity_ij ψ(x_i - x_j),
//
// where c_i is the region's mean log(f_fg / f_bg). ψ is the pseudo-Huber loss, linear beyond
// `jump`, so that an outline costs in proportion to its length, as in a graph cut. A hinted pixel
// also pulls its region towards its own side, with the weight of `anchor` pixels. A pixel's
// log-odds are then x + detail + pixel_colour · log(f_fg / f_bg).
struct Guidance {
  ConstView<Label> regions;
  std::span<const RegionPair> links;
  std::span<const float> affinity;  // of each link, in pixels of area
  std::span<const float> evidence;  // of each region, in log-odds
  ConstView<float> detail;          // of each pixel, in log-odds
  float region_colour = 0;
  float pixel_colour = 0;
  float jump = 1;
  float anchor = 1;
};

Assignment extract_guided(Sampler& sampler, const Guidance& guidance, const Stopping& stopping,
                          Workers& workers);

}  // namespace figureground
