#include "figureground/extract/kde.hpp"

#include <Eigen/Core>
#include <cmath>

namespace figureground {
namespace {

constexpr float kDoubt = 0.01F;  // keeps the start off 0 and 1, so that colour can overrule it

Eigen::VectorXf profile(Index size, float centre, float sigma) {
  require(std::isfinite(centre) && std::isfinite(sigma) && sigma > 0,
          "the start needs a finite centre and a positive size");
  const Eigen::ArrayXf position = Eigen::ArrayXf::LinSpaced(size, 0.5F, size - 0.5F);
  return (-0.5F * ((position - centre) / sigma).square().min(60.0F)).exp().min(1.0F);
}

Eigen::ArrayXf gaussian_log_odds(Shape shape, const Ellipse& ellipse, float scale) {
  const Eigen::ArrayXXf start =
      profile(shape.cols, ellipse.col, ellipse.col_radius * scale) *
      profile(shape.rows, ellipse.row, ellipse.row_radius * scale).transpose();
  return ((start + kDoubt) / (1 + kDoubt - start)).log().reshaped();
}

}  // namespace

ScaledAssignment extract_kde(const Sampler& sampler, const Ellipse& ellipse,
                             std::span<const float> scales, ConstView<float> evidence,
                             const Stopping& stopping, Workers& workers) {
  const Shape shape = sampler.hints().shape;
  require(!scales.empty(), "there must be at least one scale");
  require(evidence.empty() || evidence.is(shape), "the evidence must have the image's shape");
  std::vector<Assignment> results(scales.size());
  workers.for_each(std::ssize(scales), [&](Index i) {
    Eigen::ArrayXf prior = gaussian_log_odds(shape, ellipse, scales[i]);
    if (!evidence.empty()) prior += Eigen::ArrayXf::Map(evidence.data, prior.size());
    const auto expectation = [&](std::span<const float> colour, std::span<float> log_odds) {
      Eigen::ArrayXf::Map(log_odds.data(), prior.size()) =
          prior + Eigen::ArrayXf::Map(colour.data(), prior.size());
    };
    Sampler same_draws = sampler;
    results[i] = sampling_expectation(same_draws, expectation, stopping, workers);
  });
  const auto best = std::ranges::max_element(results, {}, &Assignment::significance);
  return {std::move(*best), scales[best - results.begin()]};
}

}  // namespace figureground
