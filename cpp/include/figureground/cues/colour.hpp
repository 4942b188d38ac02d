#pragma once

#include <array>

#include "figureground/core/grid.hpp"
#include "figureground/core/workers.hpp"

namespace figureground {

// CIE L*, a* and b* under D65, from sRGB in 0..1.
std::array<Grid<float>, 3> to_lab(ConstView<float> rgb, Workers& workers);

}  // namespace figureground
