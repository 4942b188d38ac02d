// Area filtering of a mask.
#pragma once

#include "figureground/core/grid.hpp"
#include "figureground/core/workers.hpp"

namespace figureground {

// Turns over each 4-connected island, and then each hole, of fewer than `least_area` pixels. The
// largest of each kind stays. `mask` holds 0 and 1.
void remove_specks(GridView<std::uint8_t> mask, double least_area, Workers& workers);

}  // namespace figureground
