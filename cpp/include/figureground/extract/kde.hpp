// Extraction as in Zhao and Davis 2004: a Gaussian start, and colour as the only evidence.
#pragma once

#include "figureground/extract/sampling_expectation.hpp"

namespace figureground {

// The ellipse that fits the region of interest. Pixel (0, 0) spans 0..1 both ways.
struct Ellipse {
  float row;
  float col;
  float row_radius;
  float col_radius;
};

struct ScaledAssignment {
  Assignment assignment;
  float scale = 0;
};

// Runs the loop from P_fg = exp(-d² / 2 scale²), where d is 1 on the ellipse, at each of `scales`,
// and returns the most significant result. The start stays on as each pixel's prior. `evidence`,
// which may be empty, is added to the prior's log-odds.
ScaledAssignment extract_kde(const Sampler& sampler, const Ellipse& ellipse,
                             std::span<const float> scales, ConstView<float> evidence,
                             const Stopping& stopping, Workers& workers);

}  // namespace figureground
