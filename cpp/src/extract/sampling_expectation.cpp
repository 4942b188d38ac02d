#include "figureground/extract/sampling_expectation.hpp"

#include <Eigen/Core>
#include <atomic>

namespace figureground {
namespace {

constexpr double kSampledShare = 0.06;
constexpr Index kLeastSamples = 1000;
constexpr Index kChunk = 8192;

// Eq. 6 and 7, from the log-odds. Returns how many pixels changed sides.
Index assign(std::span<const float> log_odds, Hints hints, Grid<float>& figure, Workers& workers) {
  std::atomic<Index> changed = 0;
  workers.for_chunks(figure.size(), kChunk, [&](Index begin, Index end) {
    const auto odds = Eigen::ArrayXf::Map(&log_odds[begin], end - begin);
    require(odds.allFinite(), "the evidence must be finite");
    const Eigen::ArrayXf soft = 1 / (1 + (-odds).min(30.0F).max(-30.0F).exp());
    const std::uint8_t* hint = &hints[begin];
    float* old = &figure[begin];
    int count = 0;
    for (Index i = 0; i < soft.size(); ++i) {
      const float value = hint[i] == kFree ? soft[i] : static_cast<float>(hint[i] == kFigure);
      count += static_cast<int>((value > 0.5F) != (old[i] > 0.5F));
      old[i] = value;
    }
    changed += count;
  });
  return changed;
}

}  // namespace

Sampler::Sampler(ConstView<std::uint8_t> image, Hints hints, std::uint64_t seed)
    : hints_(hints), colours_(image.shape.pixels()), random_(seed) {
  require(image.channels == 3 && hints.is(image.shape), "expected an RGB image and its hints");
  present_.reserve(colours_.size());
  for (Index i = 0; i < hints.size(); ++i) colours_[i] = to_rgs(&image[3 * i]);
  for (Index i = 0; i < hints.size(); ++i) {
    if (hints[i] < kAbsent) present_.emplace_back() = i;
  }
  require(!present_.empty(), "every pixel is masked out");
  samples_ = std::max(kLeastSamples, static_cast<Index>(kSampledShare * present_.size()));

  Buffer<Rgs> seen(present_.size());
  for (std::size_t i = 0; i < seen.size(); ++i) seen[i] = colours_[present_[i]];
  bandwidth_ = choose_bandwidth(seen, samples_);
}

ColourModel Sampler::draw(ConstView<float> figure) {
  require(figure.is(hints_.shape), "the assignment must have the image's shape");
  ColourModel model{std::vector<Rgs>(samples_), std::vector<float>(samples_), bandwidth_};
  // One from each of equal runs of pixels: every pixel is as likely, and the estimate is steadier.
  const auto count = static_cast<std::uint64_t>(present_.size());
  for (Index i = 0; i < samples_; ++i) {
    const Index pixel = present_[(i * count + random_() % count) / samples_];
    model.colours[i] = colours_[pixel];
    model.figure[i] = figure[pixel];
  }
  return model;
}

Assignment sampling_expectation(Sampler& sampler, const Expectation& expectation,
                                const Stopping& stopping, Workers& workers) {
  const Hints hints = sampler.hints();
  const auto free_pixels = static_cast<float>(std::ranges::count(hints.values(), kFree));
  Assignment result{.figure = Grid<float>(hints.shape, 1, 0.0F), .model = {}};
  Buffer<float> colour(hints.size(), 0.0F);
  Buffer<float> log_odds(hints.size());
  ColourDensity density;

  const auto expect = [&] {
    expectation(colour, log_odds);
    return static_cast<float>(assign(log_odds, hints, result.figure, workers));
  };
  const auto sample = [&] {
    result.model = sampler.draw(result.figure);
    density.fit(result.model);
  };

  expect();
  sample();
  for (bool stable = false; !stable && result.rounds < stopping.most_rounds; ++result.rounds) {
    workers.for_chunks(hints.size(), kChunk, [&](Index begin, Index end) {
      density.log_ratio(sampler.colours().subspan(begin, end - begin),
                        std::span(colour).subspan(begin, end - begin));
    });
    stable = expect() <= stopping.stable_share * free_pixels;
    sample();
  }
  result.significance = significance(result.model, density);
  return result;
}

}  // namespace figureground
