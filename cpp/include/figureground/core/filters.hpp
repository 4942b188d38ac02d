// Linear filters and resampling. Borders repeat their last pixel.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "figureground/core/grid.hpp"
#include "figureground/core/workers.hpp"

namespace figureground {

// The taps of a Gaussian, or of its first or second derivative, for correlation.
std::vector<float> gaussian_taps(float sigma, int derivative = 0);

// Correlates each channel with `down` along the columns, then with `across` along the rows.
// Both have an odd number of taps.
Grid<float> separable_filter(ConstView<float> image, std::span<const float> down,
                             std::span<const float> across, Workers& workers);

Grid<float> gaussian_blur(ConstView<float> image, float sigma, Workers& workers);

Grid<float> channel_maximum(ConstView<float> image, Workers& workers);

// Where a pixel lies among `size` source pixels, with `step` of those to one of its own.
struct Between {
  Index low;
  Index high;
  float share;  // of `high`
};

inline Between locate(Index position, float step, Index size) {
  const double at = std::clamp((position + 0.5) * step - 0.5, 0.0, size - 1.0);
  const auto low = static_cast<Index>(at);
  return {low, std::min(low + 1, size - 1), static_cast<float>(at - low)};
}

// Bilinear interpolation between pixel centres, with `step` source pixels to a result pixel.
// It does not average, so blur first when shrinking by more than half.
Grid<float> resample(ConstView<float> image, Shape shape, float row_step, float col_step,
                     Workers& workers);

// The same, with the source's frame stretched over the result's.
Grid<float> resize(ConstView<float> image, Shape shape, Workers& workers);

}  // namespace figureground
