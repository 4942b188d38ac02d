#include "figureground/cues/textons.hpp"

#include <Eigen/Core>
#include <array>

#include "figureground/core/filters.hpp"

namespace figureground {
namespace {

// First and second derivatives of a Gaussian span the odd and even filters of every orientation.
constexpr std::array<std::array<int, 2>, 5> kDerivatives{{{0, 1}, {1, 0}, {0, 2}, {2, 0}, {1, 1}}};
constexpr Index kFilters = 10;
constexpr Index kSamples = 4096;
constexpr int kRounds = 6;

using Responses = Eigen::Array<float, Eigen::Dynamic, kFilters>;
using Centres = Eigen::Array<float, kTextons, kFilters, Eigen::RowMajor>;

std::vector<Grid<float>> filter_bank(ConstView<float> lightness, Workers& workers) {
  std::vector<Grid<float>> planes;
  for (const float sigma : {1.0F, 2.0F}) {
    for (const auto& [down, across] : kDerivatives) {
      // A factor of σ for each derivative makes the two scales comparable.
      const float gain = std::pow(sigma, down + across) * (down == across ? 1.41F : 1);
      std::vector<float> taps = gaussian_taps(sigma, down);
      for (float& tap : taps) tap *= gain;
      planes.push_back(separable_filter(lightness, taps, gaussian_taps(sigma, across), workers));
    }
  }
  return planes;
}

// Rounding noise on a flat area is no texture.
void drop_noise(Responses& responses) {
  responses = (responses.abs() > 1e-2F).select(responses, 0);
}

Eigen::ArrayXf nearest_centres(const Responses& responses, const Centres& centres) {
  constexpr Index kStrip = 32;
  using Strip = Eigen::Array<float, kStrip, 1>;
  const Eigen::Array<float, kTextons, 1> offsets = centres.square().rowwise().sum() / 2;
  Eigen::ArrayXf nearest(responses.rows());
  for (Index i = 0; i < responses.rows(); i += kStrip) {
    Strip least = Strip::Constant(1e30F);
    float* best = &nearest[i];
    for (int texton = 0; texton < kTextons; ++texton) {
      Strip cost = Strip::Constant(offsets[texton]);
      for (Index k = 0; k < kFilters; ++k)
        cost -= centres(texton, k) * responses.col(k).segment<kStrip>(i);
#pragma omp simd
      for (Index j = 0; j < kStrip; ++j)
        best[j] = texton == 0 || cost[j] < least[j] ? texton : best[j];
      least = least.min(cost);
    }
  }
  return nearest;
}

// k-means on an even sample of the kept pixels.
Centres cluster(const std::vector<Grid<float>>& planes, Mask mask) {
  std::vector<Index> kept;
  for (Index p = 0; mask.data != nullptr && p < mask.size(); ++p) {
    if (mask[p] != 0) kept.push_back(p);
  }
  const Index population = kept.empty() ? planes[0].size() : std::ssize(kept);
  Responses sample(kSamples, kFilters);
  for (Index i = 0; i < kSamples; ++i) {
    // Steps of the golden ratio spread evenly, and fall into step with no row length.
    const auto draw = static_cast<Index>(std::fmod(i * 0.6180339887498949, 1.0) * population);
    for (Index k = 0; k < kFilters; ++k) sample(i, k) = planes[k][kept.empty() ? draw : kept[draw]];
  }
  drop_noise(sample);

  Centres centres = sample.topRows<kTextons>();
  for (int round = 0; round < kRounds; ++round) {
    const Eigen::ArrayXf nearest = nearest_centres(sample, centres);
    Centres sums = Centres::Zero();
    std::array<int, kTextons> counts{};
    for (Index i = 0; i < kSamples; ++i) {
      sums.row(static_cast<Index>(nearest[i])) += sample.row(i);
      ++counts[static_cast<Index>(nearest[i])];
    }
    for (Index texton = 0; texton < kTextons; ++texton) {
      if (counts[texton] > 0) centres.row(texton) = sums.row(texton) / counts[texton];
    }
  }
  return centres;
}

}  // namespace

Grid<float> find_textons(ConstView<float> lightness, Mask mask, Workers& workers) {
  constexpr Index kChunk = 1024;
  require(lightness.channels == 1 && !lightness.empty(), "lightness must be (H, W)");
  require_mask(mask, lightness.shape);
  const std::vector<Grid<float>> planes = filter_bank(lightness, workers);
  const Centres centres = cluster(planes, mask);
  Grid<float> textons(lightness.shape);
  workers.for_chunks(textons.size(), kChunk, [&](Index begin, Index end) {
    Responses responses = Responses::Zero(kChunk, kFilters);
    for (Index k = 0; k < kFilters; ++k) {
      responses.col(k).head(end - begin) = Eigen::ArrayXf::Map(&planes[k][begin], end - begin);
    }
    drop_noise(responses);
    Eigen::ArrayXf::Map(&textons[begin], end - begin) =
        nearest_centres(responses, centres).head(end - begin);
  });
  return textons;
}

}  // namespace figureground
