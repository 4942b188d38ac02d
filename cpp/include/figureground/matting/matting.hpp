// Alpha matting: I = αF + (1 − α)B, solved in the unknown part of a trimap.
#pragma once

#include "figureground/core/grid.hpp"
#include "figureground/core/workers.hpp"

namespace figureground {

// A trimap is 0 for ground, 255 for figure, and anything else where α is unknown.
using Trimap = ConstView<std::uint8_t>;

// Global sampling (He et al. 2011) gives each unknown pixel a pair of colours, and so a guess at α.
// The matting Laplacian (Levin, Lischinski and Weiss 2008) then reconciles the guesses.
Grid<float> solve_matte(ConstView<std::uint8_t> image, Trimap trimap, Workers& workers);

}  // namespace figureground
