// Alpha matting: I = αF + (1 − α)B, solved in the unknown part of a trimap.
#pragma once

#include "figureground/core/grid.hpp"
#include "figureground/core/workers.hpp"

namespace figureground {

// A trimap is 0 for ground, 255 for figure, and anything else where α is unknown.
using Trimap = ConstView<std::uint8_t>;

// The channels of `Matte::layers`.
enum Layer { kFigureRgb = 0, kGroundRgb = 3, kFit = 6, kLayers = 7 };

struct Matte {
  Grid<float> alpha;
  // F, B, and how surely that pair explains the pixel, from 0 to 255. Zero where α was known.
  Grid<std::uint8_t> layers;
};

// Global sampling (He et al. 2011) gives each unknown pixel a pair of colours, and so a guess at α.
// The matting Laplacian (Levin, Lischinski and Weiss 2008) then reconciles the guesses.
Matte solve_matte(ConstView<std::uint8_t> image, Trimap trimap, Workers& workers);

// A matte that was solved on a reduced copy of a part of a picture.
struct CoarseMatte {
  ConstView<std::uint8_t> image;
  ConstView<float> alpha;
  ConstView<std::uint8_t> layers;
  ConstView<float> weight;  // from 0 to 1: how far it replaces what is there
  Index top;                // in the picture's pixels
  Index left;
  Index scale;  // picture pixels to a side of its own
};

// Blends it into `rgba`, a cutout of `image`. Detail that the reduction lost is unmixed into α.
void overlay_matte(const CoarseMatte& matte, ConstView<std::uint8_t> image,
                   GridView<std::uint8_t> rgba, Workers& workers);

}  // namespace figureground
