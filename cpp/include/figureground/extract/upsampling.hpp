// Carries a soft assignment to a finer grid, where its outline follows the finer image.
#pragma once

#include "figureground/core/grid.hpp"
#include "figureground/core/workers.hpp"

namespace figureground {

// The means of an RGB image's 2 x 2 blocks. An odd last row or column is repeated.
Grid<std::uint8_t> halve(ConstView<std::uint8_t> image, Workers& workers);

// Joint bilateral upsampling in the band where `figure` crosses one half, bilinear elsewhere. A
// fine pixel takes the mean over the coarse pixels that are near it in both place and colour.
// `coarse` and `fine` are RGB, and a step is how many coarse pixels one fine pixel spans.
Grid<float> upsample_along_edges(ConstView<float> figure, ConstView<std::uint8_t> coarse,
                                 ConstView<std::uint8_t> fine, float row_step, float col_step,
                                 Workers& workers);

}  // namespace figureground
