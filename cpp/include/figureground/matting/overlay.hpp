// From a coarse model of α to the pixels of a cutout of any size.
#pragma once

#include "figureground/core/grid.hpp"
#include "figureground/core/workers.hpp"

namespace figureground {

// α = offset + slopes · (I − mean), with colours from 0 to 1, in cells that cover a box.
struct LinearMatte {
  enum Channel { kOffset = 0, kSlopes = 1, kMean = 4, kChannels = 7 };

  ConstView<float> cells;
  ConstView<float> weight;  // of each cell, from 0 to 1: how far it replaces what is there
  Index top;                // in the picture's pixels
  Index left;
  Shape span;
};

// Blends it into `rgba`, a cutout of `image`, with the ground's share taken out of the colours.
void overlay_matte(const LinearMatte& matte, ConstView<std::uint8_t> image,
                   GridView<std::uint8_t> rgba, Workers& workers);

}  // namespace figureground
