// Nearest neighbours among unit vectors.
#pragma once

#include "figureground/core/grid.hpp"

namespace figureground {

// For each pixel of `cells`, its greatest dot product with a row of `samples`, and at least 0.
// NumPy would do this with BLAS, whose threads then spin on the cores that the network needs.
Grid<float> nearest_cosines(ConstView<float> cells, ConstView<float> samples);

}  // namespace figureground
