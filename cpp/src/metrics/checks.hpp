// Argument checks that the scores share.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>

#include "figureground/core/grid.hpp"

namespace figureground::metrics {

// So that 32 bits can number the pixels of two such images.
inline void require_countable(Shape shape) {
  require(shape.pixels() <= Index{1} << 29, "the image has too many pixels to score");
}

inline void require_finite(std::span<const float> values, const char* message) {
  int unfit = 0;
  for (const float value : values) unfit |= !std::isfinite(value);
  require(unfit == 0, message);
}

inline void require_thresholds(std::span<const float> thresholds) {
  require_finite(thresholds, "thresholds must be finite");
  require(!thresholds.empty() && std::ranges::is_sorted(thresholds),
          "there must be thresholds, in increasing order");
}

}  // namespace figureground::metrics
