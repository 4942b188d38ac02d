#include "figureground/extract/guided.hpp"

#include <Eigen/Core>
#include <cmath>

namespace figureground {
namespace {

using Eigen::ArrayXf;

constexpr float kHintedLogOdds = 6;
constexpr int kMostSteps = 60;
constexpr float kResidual = 3e-3F;  // in log-odds, rms

void require_valid(const Guidance& guidance, Shape shape) {
  const auto is_region = [&](Label i) { return i >= 0 && i < std::ssize(guidance.evidence); };
  const auto is_weight = [](float value) { return value >= 0 && std::isfinite(value); };
  require(guidance.regions.is(shape) && guidance.detail.is(shape),
          "the regions and the detail must have the image's shape");
  require(std::ranges::all_of(guidance.regions.values(), is_region), "each region needs evidence");
  require(guidance.links.size() == guidance.affinity.size(), "each link needs one affinity");
  for (const RegionPair& link : guidance.links) {
    require(is_region(link[0]) && is_region(link[1]), "a link must join two regions");
  }
  require(std::ranges::all_of(guidance.affinity, is_weight) && is_weight(guidance.anchor) &&
              guidance.jump > 0,
          "the affinities, the anchor and the jump must be finite and not negative");
}

class GuidedExpectation {
 public:
  GuidedExpectation(const Guidance& guidance, Hints hints)
      : guidance_(guidance),
        hints_(hints),
        mass_(ArrayXf::Constant(std::ssize(guidance.evidence), 1e-3F)),
        pull_(ArrayXf::Zero(mass_.size())),
        x_(ArrayXf::Zero(mass_.size())),
        conductance_(std::ssize(guidance.links)) {
    for (Index i = 0; i < hints.size(); ++i) {
      if (hints[i] >= kAbsent) continue;
      const Label region = guidance.regions[i];
      mass_[region] += 1;
      pull_[region] += guidance.evidence[region];
      if (hints[i] == kFree) continue;
      mass_[region] += guidance.anchor;
      pull_[region] += guidance.anchor * (hints[i] == kFigure ? kHintedLogOdds : -kHintedLogOdds);
    }
  }

  void operator()(std::span<const float> colour, std::span<float> log_odds) {
    ArrayXf sums = ArrayXf::Zero(mass_.size());
    for (Index i = 0; i < hints_.size(); ++i) {
      if (hints_[i] < kAbsent) sums[guidance_.regions[i]] += colour[i];
    }
    reweight();
    solve(pull_ + guidance_.region_colour * sums);
    for (Index i = 0; i < hints_.size(); ++i) {
      log_odds[i] =
          x_[guidance_.regions[i]] + guidance_.detail[i] + guidance_.pixel_colour * colour[i];
    }
  }

 private:
  // Iteratively reweighted least squares (IRLS): ψ becomes the parabola that touches it at the
  // last round's x.
  void reweight() {
    for (Index k = 0; k < conductance_.size(); ++k) {
      const auto [a, b] = guidance_.links[k];
      const float step = (x_[a] - x_[b]) / guidance_.jump;
      conductance_[k] = guidance_.affinity[k] / std::sqrt(1 + step * step);
    }
  }

  void multiply(const ArrayXf& x, ArrayXf& result) const {
    result = mass_ * x;
    for (Index k = 0; k < conductance_.size(); ++k) {
      const auto [a, b] = guidance_.links[k];
      const float flow = conductance_[k] * (x[a] - x[b]);
      result[a] += flow;
      result[b] -= flow;
    }
  }

  // Conjugate gradients on (mass + Laplacian) x = target, from the last round's x.
  void solve(const ArrayXf& target) {
    ArrayXf diagonal = mass_;
    for (Index k = 0; k < conductance_.size(); ++k) {
      for (const Label end : guidance_.links[k]) diagonal[end] += conductance_[k];
    }
    const float enough = kResidual * kResidual * mass_.sum();
    ArrayXf product;
    multiply(x_, product);
    ArrayXf residual = target - product;
    ArrayXf direction = residual / diagonal;
    float energy = (residual * direction).sum();
    for (int step = 0; step < kMostSteps && energy > enough; ++step) {
      multiply(direction, product);
      const float distance = energy / (direction * product).sum();
      x_ += distance * direction;
      residual -= distance * product;
      const float before = std::exchange(energy, (residual.square() / diagonal).sum());
      direction = residual / diagonal + energy / before * direction;
    }
  }

  const Guidance& guidance_;
  Hints hints_;
  ArrayXf mass_;
  ArrayXf pull_;
  ArrayXf x_;
  ArrayXf conductance_;
};

}  // namespace

Assignment extract_guided(Sampler& sampler, const Guidance& guidance, const Stopping& stopping,
                          Workers& workers) {
  require_valid(guidance, sampler.hints().shape);
  return sampling_expectation(sampler, GuidedExpectation(guidance, sampler.hints()), stopping,
                              workers);
}

}  // namespace figureground
