#include <Eigen/Core>
#include <cmath>
#include <numbers>

#include "figureground/cues/half_discs.hpp"

namespace figureground {
namespace {

using Channels = Eigen::Array<float, kOrientations, 1>;

// The filter is even, so one tap serves a pixel and its opposite.
struct Tap {
  Index down;
  Index right;
  Channels weight;
};

// The value at u = 0 of the least-squares fit a + b·u², over an ellipse that is long in u, the
// direction across the contour. That is the filter (m₄ − m₂u²) / (m₀m₄ − m₂²), for moments m.
std::vector<Tap> parabola_taps(int radius) {
  constexpr float kHalfWidth = 1.5F;
  const Channels angle =
      Channels::LinSpaced(0, kOrientations - 1) * (std::numbers::pi_v<float> / kOrientations);
  std::vector<Tap> taps;
  std::vector<Channels> squares;
  Channels m0 = Channels::Zero();
  Channels m2 = m0;
  Channels m4 = m0;
  for (Index down = 0; down <= radius; ++down) {
    for (Index right = down == 0 ? 0 : -radius; right <= radius; ++right) {
      const Channels u2 = (right * angle.cos() + down * angle.sin()).square();
      const Channels v2 = down * down + right * right - u2;
      const Channels distance = (u2 / (radius * radius) + v2 / (kHalfWidth * kHalfWidth)).sqrt();
      // A soft rim keeps the eight ellipses alike on the pixel grid.
      Channels inside = (2 * (1.15F - distance)).max(0.0F).min(1.0F);
      if ((inside == 0).all()) continue;
      if (down == 0 && right == 0) inside /= 2;
      taps.push_back({down, right, inside});
      squares.push_back(u2);
      m0 += 2 * inside;
      m2 += 2 * inside * u2;
      m4 += 2 * inside * u2 * u2;
    }
  }
  for (std::size_t i = 0; i < taps.size(); ++i) {
    taps[i].weight *= (m4 - m2 * squares[i]) / (m0 * m4 - m2 * m2);
  }
  return taps;
}

}  // namespace

Grid<float> fit_parabolas(ConstView<float> gradient, int radius, Workers& workers) {
  constexpr Index kPixels = 4;  // sums in flight
  require(gradient.channels == kOrientations && radius >= 2 && radius <= 32,
          "the gradient needs 8 orientations, and the radius must be from 2 to 32");
  const std::vector<Tap> taps = parabola_taps(radius);
  Grid<float> result(gradient.shape, kOrientations);
  workers.for_chunks(gradient.rows(), 24, [&](Index begin, Index end) {
    Grid<float> padded({end - begin + 2 * radius, gradient.cols() + 2 * radius + kPixels},
                       kOrientations);
    for (Index r = 0; r < padded.rows(); ++r) {
      const Index row = std::clamp<Index>(begin - radius + r, 0, gradient.rows() - 1);
      for (Index c = 0; c < padded.cols(); ++c) {
        const Index col = std::clamp<Index>(c - radius, 0, gradient.cols() - 1);
        Channels::Map(&padded(r, c)) = Channels::Map(&gradient(row, col));
      }
    }
    for (Index row = begin; row < end; ++row) {
      for (Index col = 0; col < gradient.cols(); col += kPixels) {
        const float* centre = &padded(row - begin + radius, col + radius);
        Eigen::Array<float, kOrientations, kPixels> sums = decltype(sums)::Zero();
        for (const Tap& tap : taps) {
          const Index offset = (tap.down * padded.cols() + tap.right) * kOrientations;
          for (Index i = 0; i < kPixels; ++i) {
            const float* at = centre + i * kOrientations;
            sums.col(i) += tap.weight * (Channels::Map(at + offset) + Channels::Map(at - offset));
          }
        }
        std::copy_n(sums.data(), std::min(kPixels, gradient.cols() - col) * kOrientations,
                    &result(row, col));
      }
    }
  });
  return result;
}

}  // namespace figureground
