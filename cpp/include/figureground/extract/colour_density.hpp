// Weighted kernel estimates of the figure's and the ground's colours (Zhao and Davis 2004, §2).
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "figureground/core/grid.hpp"
#include "figureground/core/workers.hpp"

namespace figureground {

// Chromaticities r and g and brightness s, each in 0..1.
using Rgs = std::array<float, 3>;

// r = R / (R + G + B), g = G / (R + G + B), s = (R + G + B) / 3. A little grey is added to the
// ratios, or noise would scatter the chromaticity of dark pixels, and black would have none.
inline Rgs to_rgs(const std::uint8_t* rgb) {
  constexpr float kGrey = 8;
  const auto sum = static_cast<float>(rgb[0] + rgb[1] + rgb[2]);
  const float scale = 1 / (sum + 3 * kGrey);
  return {(rgb[0] + kGrey) * scale, (rgb[1] + kGrey) * scale, sum * (1.0F / 765)};
}

// The whole of a non-parametric model: sampled colours, and how much each belongs to the figure.
struct ColourModel {
  std::vector<Rgs> colours;
  std::vector<float> figure;  // P_fg(x_i), in 0..1
  Rgs bandwidth{};
};

// 1.06 σ n^(-1/5) in each dimension, for n `samples` out of `colours`. It is at least one grey
// level, and at least 1/56 of the colours' range, which bounds the size of a `ColourDensity`.
Rgs choose_bandwidth(std::span<const Rgs> colours, Index samples);

// Eq. 4 and 5, each divided by its class's mass, with a kernel whose peak is 1:
//
//   f_fg(y) = Σ_i P_fg(x_i) Π_j exp(-(y_j - x_ij)² / 2σ_j²) / Σ_i P_fg(x_i)
//
// The samples are binned on a lattice with one bandwidth between its nodes, and the lattice is
// blurred, so that a query costs the same for any number of samples.
class ColourDensity {
 public:
  struct Pair {
    float figure;
    float ground;
  };

  ColourDensity() = default;
  explicit ColourDensity(const ColourModel& model) { fit(model); }

  // Replaces the estimate, in the same memory.
  void fit(const ColourModel& model);

  [[nodiscard]] Pair at(const Rgs& colour) const;

  // log(f_fg / f_bg) of each colour. The `floors` are added to the densities, and so decide where
  // neither has a sample.
  void log_ratio(std::span<const Rgs> colours, std::span<float> result,
                 Pair floors = {3e-5F, 3e-5F}) const;

 private:
  struct Place {
    Index offset;  // of the node below in all three dimensions
    Rgs share;     // of the node above, in each
  };
  [[nodiscard]] Place locate(const Rgs& colour) const;
  void blur();

  Rgs origin_{};
  Rgs inverse_step_{};
  Rgs last_{};  // the highest position that has a node above it
  std::array<std::int32_t, 3> stride_{};
  Buffer<float> nodes_;  // (r, g, s, class)
  Buffer<float> scratch_;
};

// Eq. 3, the normalised KL divergence, in bits from 0 to 1: each class's divergence from the
// colours of all pixels, f = a f_fg + (1 - a) f_bg, weighted by its share of them.
//
//   a KL(f_fg ‖ f) + (1 - a) KL(f_bg ‖ f)
float significance(const ColourModel& model, const ColourDensity& density);

// `ColourDensity::log_ratio` at each pixel of another RGB image. The figure is taken to keep its
// colours while the ground may show new ones, so those count as ground.
Grid<float> colour_log_ratio(const ColourModel& model, ConstView<std::uint8_t> image,
                             Workers& workers);

}  // namespace figureground
