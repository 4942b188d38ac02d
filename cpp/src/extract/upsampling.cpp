#include "figureground/extract/upsampling.hpp"

#include <Eigen/Core>
#include <cmath>
#include <cstring>

#include "core/runs.hpp"
#include "figureground/core/filters.hpp"

namespace figureground {
namespace {

constexpr int kSide = 6;  // coarse pixels, of which the third lies just before the fine one
constexpr int kBefore = kSide / 2 - 1;
constexpr float kPlaceSigma = 1.6F;  // coarse pixels
constexpr float kColourSigma = 35;   // grey levels

using Line = Eigen::Array<float, kSide, 1>;
using Patch = Eigen::Array<float, kSide, kSide>;

struct Taps {
  Index anchor;  // the coarse pixel at or just before the fine one
  Line weights;
};

std::vector<Taps> place_taps(Index fine, Index coarse, float step) {
  std::vector<Taps> taps(fine);
  for (Index i = 0; i < fine; ++i) {
    const double at = std::clamp((i + 0.5) * step - 0.5, 0.0, coarse - 1.0);
    const auto anchor = static_cast<Index>(at);
    const Line distance = Line::LinSpaced(-kBefore, kBefore + 1) - static_cast<float>(at - anchor);
    taps[i] = {anchor, (-0.5F * (distance / kPlaceSigma).square()).exp()};
  }
  return taps;
}

enum Sides : std::uint8_t { kFigureSide = 1, kGroundSide = 2, kBothSides = 3 };

// The sides on which each anchor's nearest 4 x 4 pixels lie.
Grid<std::uint8_t> sides_nearby(ConstView<float> figure, Workers& workers) {
  Grid<std::uint8_t> band(figure.shape);
  const Index cols = figure.cols();
  workers.for_rows(figure.rows(), cols, [&](Index row) {
    Buffer<std::uint8_t> padded(cols + 3, 0);
    std::uint8_t* sides = padded.data() + 1;
    for (Index r = std::max<Index>(row - 1, 0); r < std::min(row + 3, figure.rows()); ++r) {
      const float* line = figure.row(r);
      for (Index col = 0, end = cols; col < end; ++col)
        sides[col] |= line[col] > 0.5F ? kFigureSide : kGroundSide;
    }
    std::uint8_t* out = band.row(row);
    for (Index col = 0, end = cols; col < end; ++col) {
      out[col] = sides[col - 1] | sides[col] | sides[col + 1] | sides[col + 2];
    }
  });
  return band;
}

struct Neighbours {
  Patch figure, red, green, blue;

  void gather(ConstView<float> soft, RgbCrop image, Index row, Index col) {
    for (int y = 0; y < kSide; ++y) {
      const Index r = std::clamp<Index>(row + y - kBefore, 0, soft.rows() - 1);
      for (int x = 0; x < kSide; ++x) {
        const Index c = std::clamp<Index>(col + x - kBefore, 0, soft.cols() - 1);
        figure(x, y) = soft(r, c);
        red(x, y) = image.at(r, c)[0];
        green(x, y) = image.at(r, c)[1];
        blue(x, y) = image.at(r, c)[2];
      }
    }
  }

  [[nodiscard]] float mean(const std::uint8_t* rgb, const Line& down, const Line& across) const {
    const Patch distance =
        (red - rgb[0]).square() + (green - rgb[1]).square() + (blue - rgb[2]).square();
    // Heavy tails, so that a colour which matches none still finds the nearest.
    const Patch place = across.matrix() * down.matrix().transpose();
    const Patch weight = place / (1 + distance * (1 / (kColourSigma * kColourSigma))).square();
    return std::min((weight * figure).sum() / weight.sum(), 1.0F);
  }
};

// Goes along each fine row. Calls sure(row, first column, end column, side) for the stretches away
// from the outline, and refined(row, column, value) for the pixels near it.
template <class Sure, class Refined>
void visit_fine_pixels(ConstView<float> figure, RgbCrop coarse, RgbCrop fine, float row_step,
                       float col_step, Workers& workers, const Sure& sure, const Refined& refined) {
  require(figure.is(coarse.shape) && !figure.empty(), "expected a map of the coarse image's shape");
  require(row_step > 0 && col_step > 0 && std::isfinite(row_step + col_step),
          "the steps must be positive");
  const Grid<std::uint8_t> sides = sides_nearby(figure, workers);
  const auto down = place_taps(fine.shape.rows, figure.rows(), row_step);
  const auto across = place_taps(fine.shape.cols, figure.cols(), col_step);
  workers.for_rows(fine.shape.rows, fine.shape.cols, [&](Index row) {
    const Index anchor_row = down[row].anchor;
    Neighbours neighbours;
    Index col = 0;
    for (const Run& run : runs_of(sides.row(anchor_row), sides.cols())) {
      const Index end =
          std::ranges::lower_bound(across, run.end, {}, &Taps::anchor) - across.begin();
      if (run.label != kBothSides)
        sure(row, std::exchange(col, end), end, run.label == kFigureSide);
      for (Index gathered = -1; col < end; ++col) {
        const Index anchor = across[col].anchor;
        if (std::exchange(gathered, anchor) != anchor) {
          neighbours.gather(figure, coarse, anchor_row, anchor);
        }
        refined(row, col,
                neighbours.mean(fine.at(row, col), down[row].weights, across[col].weights));
      }
    }
  });
}

}  // namespace

Grid<std::uint8_t> halve(ConstView<std::uint8_t> image, Workers& workers) {
  require(image.channels == 3 && !image.empty(), "expected an RGB image");
  Grid<std::uint8_t> result({(image.rows() + 1) / 2, (image.cols() + 1) / 2}, 3);
  workers.for_rows(result.rows(), result.cols(), [&](Index row) {
    const Index width = 3 * image.cols();
    const std::uint8_t* upper = image.row(2 * row);
    const std::uint8_t* lower = image.row(std::min(2 * row + 1, image.rows() - 1));
    // Averaging at every pixel vectorises; every second one is kept.
    Buffer<std::uint8_t> line(width);
    std::uint8_t* means = line.data();
    for (Index i = 0; i < width - 3; ++i) {
      means[i] = (upper[i] + upper[i + 3] + lower[i] + lower[i + 3] + 2) / 4;
    }
    for (Index i = width - 3; i < width; ++i) means[i] = (upper[i] + lower[i] + 1) / 2;
    std::uint8_t* out = result.row(row);
    for (Index i = 0; i < width; i += 6) std::memcpy(out + i / 2, means + i, 3);
  });
  return result;
}

Grid<float> upsample_along_edges(ConstView<float> figure, RgbCrop coarse, RgbCrop fine,
                                 float row_step, float col_step, Workers& workers) {
  Grid<float> result = resample(figure, fine.shape, row_step, col_step, workers);
  visit_fine_pixels(
      figure, coarse, fine, row_step, col_step, workers, [](Index, Index, Index, bool) {},
      [&](Index row, Index col, float value) { result(row, col) = value; });
  return result;
}

Grid<std::uint8_t> upsample_to_mask(ConstView<float> figure, RgbCrop coarse, RgbCrop fine,
                                    float row_step, float col_step, Workers& workers) {
  Grid<std::uint8_t> mask(fine.shape);
  visit_fine_pixels(
      figure, coarse, fine, row_step, col_step, workers,
      [&](Index row, Index begin, Index end, bool inside) {
        std::fill(mask.row(row) + begin, mask.row(row) + end, inside ? 1 : 0);
      },
      [&](Index row, Index col, float value) { mask(row, col) = value > 0.5F ? 1 : 0; });
  return mask;
}

}  // namespace figureground
