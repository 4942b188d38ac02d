#include "figureground/cues/multiscale.hpp"

#include <cmath>

#include "figureground/core/filters.hpp"
#include "figureground/cues/colour.hpp"
#include "figureground/cues/textons.hpp"

namespace figureground {
namespace {

// Radii 3, 5, 10 and 20. Pooling first makes the large discs cheaper than the small ones.
constexpr std::array<Disc, 4> kDiscs{{{0, 3}, {0, 5}, {1, 5}, {2, 5}}};
constexpr Index kScales = 3;
constexpr Bins kLightnessBins{.count = 13, .first = -10, .spacing = 10, .reach = 20};
constexpr Bins kChromaBins{.count = 37, .first = -108, .spacing = 6, .reach = 12};
constexpr Bins kTextonBins{.count = kTextons, .first = 0, .spacing = 1, .reach = 0.5F};

struct Channel {
  Grid<float> values;
  Bins bins;
  Index first_disc;
};

void add_scaled(ConstView<float> term, float weight, Grid<float>& sum, Workers& workers) {
  const bool first = sum.empty();
  if (first) sum = Grid<float>(term.shape, term.channels);
  workers.for_chunks(term.size(), 32768, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) sum[i] = weight * term[i] + (first ? 0 : sum[i]);
  });
}

// Smoothing and enlarging are linear, so they are done once on each disc's weighted sum.
Grid<float> combine(std::array<Grid<float>, kDiscs.size()>& sums, Shape shape, Workers& workers) {
  Grid<float> total;
  for (Index d = std::ssize(kDiscs) - 1; d >= 0; --d) {
    const int level = kDiscs[d].level;
    const Shape here{Workers::chunks(shape.rows, 1 << level),
                     Workers::chunks(shape.cols, 1 << level)};
    if (!total.empty() && kDiscs[d + 1].level > level)
      total = resample(total, here, 0.5F, 0.5F, workers);
    if (sums[d].empty()) continue;
    Grid<float> smooth = fit_parabolas(std::exchange(sums[d], {}), kDiscs[d].radius, workers);
    if (!total.empty()) add_scaled(total, 1, smooth, workers);
    total = std::move(smooth);
  }
  return total.empty() ? Grid<float>(shape, kOrientations, 0) : std::move(total);
}

}  // namespace

std::vector<Grid<float>> multiscale_contours(ConstView<float> rgb, ConstView<float> weights,
                                             Mask mask, Workers& workers) {
  require(weights.channels == 1 && weights.cols() == kGradients, "weights must be (n, 12)");
  auto [lightness, a, b] = to_lab(rgb, workers);
  Grid<float> textons = find_textons(lightness, mask, workers);
  const std::array<Channel, 4> channels{{{std::move(lightness), kLightnessBins, 0},
                                         {std::move(a), kChromaBins, 1},
                                         {std::move(b), kChromaBins, 1},
                                         {std::move(textons), kTextonBins, 1}}};

  std::vector<std::array<Grid<float>, kDiscs.size()>> sums(weights.rows());
  for (Index c = 0; c < std::ssize(channels); ++c) {
    const Channel& channel = channels[c];
    const auto gradients =
        half_disc_gradients(channel.values, channel.bins,
                            std::span(kDiscs).subspan(channel.first_disc, kScales), workers);
    for (Index scale = 0; scale < kScales; ++scale) {
      for (Index out = 0; out < weights.rows(); ++out) {
        const float weight = weights(out, c * kScales + scale);
        if (weight != 0)
          add_scaled(gradients[scale], weight, sums[out][channel.first_disc + scale], workers);
      }
    }
  }
  std::vector<Grid<float>> results;
  results.reserve(sums.size());
  for (auto& parts : sums) results.push_back(combine(parts, rgb.shape, workers));
  return results;
}

}  // namespace figureground
