// The two stages of `solve_matte`.
#pragma once

#include "figureground/matting/matting.hpp"

namespace figureground::matting {

struct Matte {
  Grid<float> alpha;
  Grid<std::uint8_t> fit;  // how surely a pair of colours explains the pixel; 0 where α was known
};

inline bool is_unknown(std::uint8_t code) { return code != 0 && code != 255; }

// Sets α and the fit at the unknown pixels. The trimap has both figure and ground.
void sample_pairs(ConstView<std::uint8_t> image, Trimap trimap, Matte& matte, Workers& workers);

// Minimises αᵀLα + Σ fit_i (α_i − guess_i)² over the unknown pixels, in place.
void smooth_alpha(ConstView<std::uint8_t> image, Trimap trimap, Matte& matte, Workers& workers);

}  // namespace figureground::matting
