// Carries a soft assignment to a finer grid, where its outline follows the finer image.
#pragma once

#include "figureground/core/grid.hpp"
#include "figureground/core/workers.hpp"

namespace figureground {

// The means of an RGB image's 2 x 2 blocks. An odd last row or column is repeated.
Grid<std::uint8_t> halve(ConstView<std::uint8_t> image, Workers& workers);

// A rectangle of an RGB image, which need not be copied out of it.
struct RgbCrop {
  const std::uint8_t* data;
  Shape shape;
  Index row_bytes;

  RgbCrop(const std::uint8_t* first, Shape extent, Index stride)
      : data(first), shape(extent), row_bytes(stride) {}
  RgbCrop(const ConstView<std::uint8_t>& image)
      : RgbCrop(image.data, image.shape, 3 * image.cols()) {
    require(image.channels == 3, "expected an RGB image");
  }
  [[nodiscard]] const std::uint8_t* at(Index row, Index col) const {
    return data + row * row_bytes + 3 * col;
  }
};

// Joint bilateral upsampling in the band where `figure` crosses one half, bilinear elsewhere. A
// fine pixel takes the mean over the coarse pixels that are near it in both place and colour.
// A step is how many coarse pixels one fine pixel spans.
Grid<float> upsample_along_edges(ConstView<float> figure, RgbCrop coarse, RgbCrop fine,
                                 float row_step, float col_step, Workers& workers);

// 1 where that is over one half, for a quarter of the memory.
Grid<std::uint8_t> upsample_to_mask(ConstView<float> figure, RgbCrop coarse, RgbCrop fine,
                                    float row_step, float col_step, Workers& workers);

}  // namespace figureground
