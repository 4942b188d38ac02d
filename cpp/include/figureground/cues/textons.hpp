#pragma once

#include "figureground/core/grid.hpp"
#include "figureground/core/workers.hpp"

namespace figureground {

constexpr int kTextons = 32;

// Each pixel's texton, 0 to kTextons − 1: its cluster among this image's own responses to odd and
// even filters at two scales. `lightness` is L*.
Grid<float> find_textons(ConstView<float> lightness, Mask mask, Workers& workers);

}  // namespace figureground
