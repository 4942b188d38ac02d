// Carries a hierarchy found on a reduced copy of a photo over to the photo itself.
#pragma once

#include "figureground/hierarchy/ucm.hpp"

namespace figureground {

struct ReducedScene {
  ConstView<std::uint8_t> rgb;
  ConstView<Label> leaves;
  ConstView<float> order;
  const MergeTree& tree;
};

struct EnlargedScene {
  Hierarchy hierarchy;
  Grid<float> order;
};

// Boundaries move by up to about one reduced pixel, to where the colours of `rgb` change. Regions
// stay connected. A pixel of the reduced scene must be kept wherever `mask` keeps one within it.
EnlargedScene enlarge(const ReducedScene& reduced, ConstView<std::uint8_t> rgb, Mask mask,
                      Workers& workers);

}  // namespace figureground
