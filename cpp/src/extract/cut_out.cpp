#include "figureground/extract/matte.hpp"

#include <Eigen/Core>
#include <array>
#include <cmath>
#include <cstring>

#include "core/runs.hpp"
#include "figureground/core/filters.hpp"

namespace figureground {
namespace {

using Colour = Eigen::Array3f;
using Moments = Eigen::Array<float, 5, 1>;  // Σ of 1, R, G, B and R² + G² + B²

constexpr double kMostCellsAcross = 500;  // so the band widens with the picture, as blur does
constexpr float kShareSigma = 0.9F;       // cells
constexpr float kColourSigma = 1.5F;      // cells
constexpr float kNoise = 3 * 3 * 3;       // squared grey levels, summed over the channels
constexpr float kFreedom = 0.4F;          // how far α may be from the mask on the outline, rms
constexpr float kDeadZone = 0.03F;        // of α, at either end

Colour colour_of(const std::uint8_t* rgb) { return Colour(rgb[0], rgb[1], rgb[2]); }

// Calls body(first column, end column) for each stretch of the figure in a row.
template <class Body>
void for_figure(Mask figure, Index row, const Body& body) {
  Index begin = 0;
  for (const Run& run : runs_of(figure.row(row), figure.cols())) {
    if (run.label != 0) body(begin, run.end);
    begin = run.end;
  }
}

// What surrounds each square cell of the picture.
class Surroundings {
 public:
  Surroundings(ConstView<std::uint8_t> image, Mask figure, Mask present, Workers& workers)
      : cell_(std::max<Index>(2, std::lround(std::sqrt(image.shape.pixels()) / kMostCellsAcross))) {
    const Shape cells{Workers::chunks(image.rows(), cell_), Workers::chunks(image.cols(), cell_)};
    Grid<float> counts(cells, 1, 0.0F);
    workers.for_rows(cells.rows, image.cols() * cell_, [&](Index row) {
      const Index rows = std::min(cell_, image.rows() - row * cell_);
      float* shares = counts.row(row);
      for (Index r = row * cell_; r < row * cell_ + rows; ++r) {
        for_figure(figure, r, [&](Index begin, Index end) {
          for (Index col = begin / cell_; col * cell_ < end; ++col) {
            shares[col] += std::min(end, (col + 1) * cell_) - std::max(begin, col * cell_);
          }
        });
      }
      for (Index col = 0; col < cells.cols; ++col) {
        shares[col] /= rows * std::min(cell_, image.cols() - col * cell_);
      }
    });
    share_ = gaussian_blur(counts, kShareSigma, workers);

    Grid<float> sums(cells, 2 * Moments::SizeAtCompileTime, 0.0F);
    workers.for_rows(cells.rows, image.cols() * cell_, [&](Index row) {
      for (Index col = 0; col < cells.cols; ++col) {
        if (!near_outline(row, col, 1e-5F)) continue;
        // Pixels on the outline are mixed, so they count only where a side has no others.
        const float share = share_(row, col);
        const std::array weight{purity(1 - share), purity(share)};
        for_pixels(image.shape, row, col, [&](Index i) {
          if (!keeps(present, i)) return;
          const int side = figure[i] != 0 ? 1 : 0;
          const Colour c = colour_of(&image[3 * i]);
          Moments::Map(&sums(row, col, side * Moments::SizeAtCompileTime)) +=
              weight[side] * Moments(1, c[0], c[1], c[2], c.square().sum());
        });
      }
    });
    moments_ = gaussian_blur(sums, kColourSigma, workers);
  }

  [[nodiscard]] Index cell() const { return cell_; }

  [[nodiscard]] bool near_outline(Index row, Index col, float margin) const {
    return share_(row, col) > margin && share_(row, col) < 1 - margin;
  }

  // The figure's share of the pixels around a pixel.
  [[nodiscard]] float share(Index row, Index col) const {
    return interpolate<1>(share_, row, col, 0)[0];
  }

  [[nodiscard]] Moments moments(Index row, Index col, bool of_figure) const {
    constexpr int kSize = Moments::SizeAtCompileTime;
    return interpolate<kSize>(moments_, row, col, of_figure ? kSize : 0);
  }

 private:
  static float purity(float share) {
    const float fourth = share * share * share * share;
    return fourth * fourth * fourth * fourth + 1e-4F;
  }

  template <class Body>
  void for_pixels(Shape shape, Index row, Index col, const Body& body) const {
    const Index right = std::min(shape.cols, (col + 1) * cell_);
    for (Index r = row * cell_; r < std::min(shape.rows, (row + 1) * cell_); ++r) {
      for (Index c = col * cell_; c < right; ++c) body(r * shape.cols + c);
    }
  }

  template <int kSize>
  [[nodiscard]] Eigen::Array<float, kSize, 1> interpolate(const Grid<float>& cells, Index row,
                                                          Index col, Index channel) const {
    const double y = std::clamp((row + 0.5) / cell_ - 0.5, 0.0, cells.rows() - 1.0);
    const double x = std::clamp((col + 0.5) / cell_ - 0.5, 0.0, cells.cols() - 1.0);
    const auto top = static_cast<Index>(y);
    const auto left = static_cast<Index>(x);
    const auto down = static_cast<float>(y - top);
    const auto across = static_cast<float>(x - left);
    const auto at = [&](Index r, Index c) {
      return Eigen::Array<float, kSize, 1>::Map(
          &cells(std::min(r, cells.rows() - 1), std::min(c, cells.cols() - 1), channel));
    };
    return (1 - down) * ((1 - across) * at(top, left) + across * at(top, left + 1)) +
           down * ((1 - across) * at(top + 1, left) + across * at(top + 1, left + 1));
  }

  Index cell_;
  Grid<float> share_;
  Grid<float> moments_;  // the ground's, then the figure's
};

// The mask without its staircase: blurred, then steepened to a ramp of about two pixels.
float smoothed(Mask figure, Index row, Index col) {
  constexpr std::array kTaps{1, 4, 6, 4, 1};
  std::array<Index, 5> columns{};
  for (Index x = 0; x < 5; ++x) columns[x] = std::clamp<Index>(col + x - 2, 0, figure.cols() - 1);
  int sum = 0;
  for (Index y = 0; y < 5; ++y) {
    const std::uint8_t* line = figure.row(std::clamp<Index>(row + y - 2, 0, figure.rows() - 1));
    for (Index x = 0; x < 5; ++x)
      sum += kTaps[y] * kTaps[x] * static_cast<int>(line[columns[x]] != 0);
  }
  return std::clamp(0.5F + 1.4F * (sum / 256.0F - 0.5F), 0.0F, 1.0F);
}

struct Side {
  Colour mean;
  float variance;

  explicit Side(const Moments& sums)
      : mean(sums.segment<3>(1) / sums[0]),
        variance(std::max(0.0F, sums[4] / sums[0] - mean.square().sum())) {}
};

std::uint8_t rounded(float level) { return static_cast<std::uint8_t>(std::rint(level)); }

// Overwrites a pixel of the hard cutout with its share of the figure, and the figure's colour.
void unmix(const Surroundings& around, Mask figure, Index row, Index col, const Colour& seen,
           std::uint8_t* rgba) {
  const float prior = smoothed(figure, row, col);
  const float share = around.share(row, col);
  const float freedom = kFreedom * std::max(0.0F, 4 * share * (1 - share) - 0.04F);
  if (freedom == 0 && prior == (figure(row, col) != 0 ? 1 : 0)) return;
  const Moments figure_sums = around.moments(row, col, true);
  const Moments ground_sums = around.moments(row, col, false);
  if (std::min(figure_sums[0], ground_sums[0]) < 1e-12F) return;
  const Side front(figure_sums);
  const Side back(ground_sums);

  // The posterior mean of α: the mask is the prior, and binds more tightly away from the outline.
  const Colour contrast = front.mean - back.mean;
  const float texture = kNoise + share * front.variance + (1 - share) * back.variance;
  const float trust = freedom * freedom / texture;
  const float mix = (prior + trust * (contrast * (seen - back.mean)).sum()) /
                    (1 + trust * contrast.square().sum());
  const float alpha = std::clamp((mix - kDeadZone) / (1 - 2 * kDeadZone), 0.0F, 1.0F);

  // What the mix leaves unexplained goes to the figure in proportion to α, so α = 1 keeps the
  // pixel.
  const Colour own = front.mean + alpha * (seen - back.mean - alpha * contrast);
  rgba[3] = rounded(255 * alpha);
  for (int k = 0; k < 3; ++k) {
    rgba[k] = rgba[3] == 0 ? 0 : rounded(std::clamp(own[k], 0.0F, 255.0F));
  }
}

}  // namespace

Grid<std::uint8_t> cut_out(ConstView<std::uint8_t> image, Mask figure, Mask present,
                           Workers& workers) {
  require(image.channels == 3 && !image.empty() && figure.is(image.shape),
          "expected an RGB image and a mask of its shape");
  require_mask(present, image.shape);
  const Surroundings around(image, figure, present, workers);
  Grid<std::uint8_t> result(image.shape, 4);
  workers.for_rows(image.rows(), image.cols(), [&](Index row) {
    const Index cols = image.cols();
    const Index first = row * cols;
    const std::uint8_t* rgb = image.row(row);
    std::uint8_t* rgba = result.row(row);
    std::fill_n(rgba, 4 * cols, 0);
    for_figure(figure, row, [=](Index begin, Index end) {
      // Four bytes move at once, so the last pixel, which may end the image, goes by itself.
      for (Index col = begin; col < end; ++col) {
        if (col + 1 < end)
          std::memcpy(rgba + 4 * col, rgb + 3 * col, 4);
        else
          std::memcpy(rgba + 4 * col, rgb + 3 * col, 3);
        rgba[4 * col + 3] = 255;
      }
    });
    const Index cell = around.cell();
    for (Index left = 0, across = 0, down = row / cell; left < cols; left += cell, ++across) {
      if (!around.near_outline(down, across, 1e-3F)) continue;
      for (Index col = left; col < std::min(cols, left + cell); ++col) {
        unmix(around, figure, row, col, colour_of(rgb + 3 * col), rgba + 4 * col);
      }
    }
    for (Index col = 0; !present.empty() && col < cols; ++col) {
      if (present[first + col] == 0) std::fill_n(rgba + 4 * col, 4, 0);
    }
  });
  return result;
}

}  // namespace figureground
