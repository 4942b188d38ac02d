// Dense optical flow, by block matching from coarse to fine.
#pragma once

#include "figureground/core/grid.hpp"
#include "figureground/core/workers.hpp"

namespace figureground {

// For each pixel of `current`, three channels: the step down and the step right to where it was in
// `previous`, and the mean difference in grey levels that is left there. Both images are RGB.
// The steps (`down`, `right`) and (0, 0) are always among those tried.
Grid<float> backward_flow(ConstView<std::uint8_t> current, ConstView<std::uint8_t> previous,
                          float down, float right, Workers& workers);

}  // namespace figureground
