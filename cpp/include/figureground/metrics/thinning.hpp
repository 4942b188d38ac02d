// Binary images at one bit a pixel, and thinning them to lines.
#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#include "figureground/core/grid.hpp"
#include "figureground/core/workers.hpp"

namespace figureground::metrics {

class Bitmap {
 public:
  explicit Bitmap(Shape shape);
  explicit Bitmap(Mask pixels);

  void set(Index row, Index col) { words_[start(row) + col / kBits] |= Word{1} << (col % kBits); }

  // Thins to lines one pixel wide, keeping connections and end points: the first algorithm of Guo
  // and Hall (1989), which is MATLAB's bwmorph(image, 'thin', Inf).
  void thin(Workers& workers);

  // Calls visit(pixel), in raster order, where this differs from a bitmap of the same shape.
  template <class Visit>
  void for_differences(const Bitmap& other, const Visit& visit) const {
    for (Index row = 0; row < shape_.rows; ++row) {
      for (Index i = 0; i + 1 < stride_; ++i) {
        Word bits = words_[start(row) + i] ^ other.words_[start(row) + i];
        for (; bits != 0; bits &= bits - 1) {
          visit(row * shape_.cols + i * kBits + std::countr_zero(bits));
        }
      }
    }
  }

 private:
  using Word = std::uint64_t;
  static constexpr Index kBits = 64;

  [[nodiscard]] Index start(Index row) const { return 1 + (row + 1) * stride_; }

  Shape shape_;
  Index stride_;             // words to a row, of which the last stays empty
  std::vector<Word> words_;  // with an empty row above and below, so that no pixel is at an edge
};

// `pixels`, thinned: 1 on the lines and 0 elsewhere.
Grid<std::uint8_t> thin(Mask pixels, Workers& workers);

}  // namespace figureground::metrics
