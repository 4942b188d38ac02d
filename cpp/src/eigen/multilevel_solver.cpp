// Eigenvectors are found on the coarsest level, then interpolated and refined level by level.
#include <bit>
#include <limits>
#include <ranges>

#include "eigen/block_algebra.hpp"
#include "eigen/probe.hpp"
#include "eigen/rayleigh_ritz.hpp"
#include "eigen/solvers.hpp"

namespace figureground::eigen {
namespace {

// The last wanted vector converges at a rate set by its gap to the first one outside the block.
constexpr Index kGuardVectors = 3;
constexpr Index kCoarseGuardVectors = 12;
constexpr Index kCoarsestNodes = 64;
constexpr Index kFirstSmallLevel = 3;  // with a few thousandths of the nodes
// On photos the true error is two to three times what the diagonal and one cycle see of it.
constexpr double kCycleShortfall = 5;
// The share of an error that one step removes, usually and at the least.
constexpr double kUsualRemoved = 0.6;
constexpr double kLeastRemoved = 0.06;
// An inverse step that leaves more than this share of the error has stalled.
constexpr double kStalledShare = 0.6;
// Errors also mix the vectors of close eigenvalues. Past this estimate, which is some twenty
// times the true angle, an extra step is taken.
constexpr double kMostMixing = 3;
// So it is if the error at one place is this many times a vector's typical modulus.
constexpr double kMostSpike = 3;
constexpr int kMostExtraSteps = 2;
// A level is trusted to hold the wanted vectors if all that it lost is this many times higher.
constexpr double kTrustedRatio = 20;
constexpr double kRoughTolerance = 0.01;  // below it, no coarse level is trusted
constexpr Index kCheapNodes = 32768;      // nor up to this size, where doubt costs little
constexpr double kUntrustedMargin = 2;    // on the estimated error, if no level is trusted
// Where phases disagree, even the lowest eigenvalue is far from zero. Coarse levels then cannot
// rank the vectors, and L⁻¹ hardly tells them apart.
constexpr double kFrustratedValue = 1e-3;
constexpr double kFrustratedShare = 0.5;  // of the block's highest value

// Coarse levels rank the vectors roughly and cost little, so they carry more of them. Each level
// can lose some, so the guard grows with each doubling beyond a million nodes.
Index coarse_width(Index width, Index nodes) {
  return width + kCoarseGuardVectors +
         kColumnStep * std::bit_width(static_cast<std::size_t>(nodes >> 20));
}

// Inverse steps on the way up: more where they cost little.
int steps_on(Index level) { return level >= kFirstSmallLevel ? 3 : 1; }

template <class Real>
class MultilevelSolver {
 public:
  MultilevelSolver(const Laplacian<Real>& fine, const EmbeddingOptions& options, Workers& workers)
      : options_(options),
        workers_(workers),
        packing_(fine.packing),
        width_(packing_.padded(options.vectors + kGuardVectors)),
        coarse_width_(coarse_width(width_, fine.nodes())),
        grid_(fine, std::min(std::max(2 * coarse_width_, kCoarsestNodes), fine.nodes() - 1), width_,
              workers) {}

  std::optional<Solution<Real>> solve() {
    bool searched = ascend();
    bool stalled = false;
    int extra_steps = 0;
    double previous = std::numeric_limits<double>::infinity();
    Eigen::VectorXd seen_before;
    for (int iteration = 1;; ++iteration) {
      if (frustrated()) return std::nullopt;
      grid_.aim_at(values_[width_ - 1]);
      const CoarseCorrection<Real> correction = grid_.correction(0, own_side(), x());
      const Eigen::VectorXd seen = estimated_errors(correction);
      const Eigen::VectorXd errors = with_slow_errors(seen, std::exchange(seen_before, seen));
      const double error = relative_error(errors) * (searched ? 1 : kUntrustedMargin);
      const bool last = iteration >= options_.max_iterations;
      if (error <= options_.tolerance) {
        if (!last && rough() && (mixing(errors) > kMostMixing || spike(correction) > kMostSpike) &&
            extra_steps++ < kMostExtraSteps) {
          inverse_step(correction);
          continue;
        }
        // A rough probe cannot tell a missed pair from the last wanted one, but can from the
        // guards.
        const Index checked = rough() ? width_ : options_.vectors;
        if (searched || !take_in_missed_pairs(checked)) return result(correction, errors);
        previous = std::numeric_limits<double>::infinity();
        if (!last) continue;
      }
      if (last || !std::isfinite(error))
        give_up("multilevel", iteration, error, options_.tolerance);
      stalled = stalled || error > kStalledShare * previous;
      previous = error;
      if (stalled) {
        lobpcg_step();
      } else {
        inverse_step(correction);
      }
    }
  }

 private:
  Block<Real>& x() { return blocks_.front(); }
  [[nodiscard]] const Laplacian<Real>& matrix() const { return grid_.matrix(level_); }
  [[nodiscard]] RightSide<Real> own_side() const { return {.values = &values_}; }

  // Carries the coarsest level's vectors up to the finest. Returns whether the search for missed
  // pairs was made on the way, on a level that holds every wanted vector and costs far less.
  bool ascend() {
    bool searched = false;
    level_ = grid_.coarsest();
    blocks_.push_back(
        to_block<Real>(grid_.coarsest_vectors(), packing_.columns_for(coarse_width_), packing_));
    while (level_ > 0) {
      const bool first = level_-- == grid_.coarsest();
      x() = grid_.interpolate(level_, x(), packing_.columns_for(width_on(level_)));
      if (first) project();
      values_.conservativeResize(packing_.vectors_in(x().cols()));
      grid_.smooth(level_, own_side(), x(), false);
      for (int step = 0; step < steps_on(level_); ++step) {
        inverse_step(grid_.correction(level_, own_side(), x()));
      }
      if (searched || !trusted()) continue;
      searched = true;
      for (int count = 0; count < options_.max_iterations && take_in_missed_pairs(width_);
           ++count) {
        inverse_step(grid_.correction(level_, own_side(), x()));
      }
    }
    return searched;
  }

  [[nodiscard]] Index width_on(Index level) const {
    return level == 0 ? width_ : level == 1 ? width_ + kColumnStep : coarse_width_;
  }

  [[nodiscard]] bool rough() const { return options_.tolerance >= kRoughTolerance; }

  [[nodiscard]] bool trusted() const {
    if (level_ == 0 || level_ >= kFirstSmallLevel || !rough() ||
        grid_.matrix(0).nodes() <= kCheapNodes)
      return false;
    return std::ranges::all_of(std::views::iota(Index{0}, level_), [&](Index finer) {
      return grid_.lowest_lost(finer) > kTrustedRatio * beyond();
    });
  }

  [[nodiscard]] bool frustrated() const {
    return values_[0] > std::max(kFrustratedValue, kFrustratedShare * beyond());
  }

  // Rayleigh-Ritz, with noise in place of any vector that has become dependent on the others.
  void project() {
    values_ = rayleigh_ritz<Real>(matrix(), blocks_, workers_);
    for (int attempt = 0; values_.size() < packing_.vectors_in(x().cols()); ++attempt) {
      if (attempt == 3) throw NotConverged("the multilevel solver's block lost its rank");
      fill_with_even_noise(matrix(), x(), values_.size(), seeds_, workers_);
      values_ = rayleigh_ritz<Real>(matrix(), std::span(blocks_).first(1), workers_);
    }
  }

  // One multigrid cycle towards x = L⁻¹ λ D x, in place: the cheapest step, and the best at first.
  void inverse_step(const CoarseCorrection<Real>& correction) {
    grid_.add_interpolated(level_, correction.step, x());
    grid_.smooth(level_, own_side(), x(), true);
    grid_.smooth(level_, own_side(), x(), false);
    project();
  }

  // Knyazev's step, in the span of x, its preconditioned residual and the last change. It costs
  // several inverse steps, but does not slow down as much where eigenvalues lie close together.
  void lobpcg_step() {
    blocks_.insert(blocks_.begin() + 1,
                   grid_.cycle(0, residuals(matrix(), x(), values_, workers_)));
    project();
    if (blocks_.size() == 3) blocks_.erase(blocks_.begin() + 1);
  }

  // Whether random probes lower one of the first `count` eigenvalues by more than the tolerance.
  // If not, the block stays as it is.
  bool take_in_missed_pairs(Index count) {
    blocks_.resize(1);
    const auto allowed = [&](Index k) {
      return options_.tolerance * std::max(values_[k], negligible());
    };
    const double bar = values_[count - 1] - allowed(count - 1) / 2;
    if (bar <= 0) return false;
    const auto probes = probe_beyond(grid_, level_, x(), bar, seeds_, workers_);
    if (!probes) return false;
    std::array trial{copy_as<Real>(x(), x().cols(), workers_),
                     copy_as<Real>(*probes, x().cols(), workers_)};
    const Eigen::VectorXd values = rayleigh_ritz<Real>(matrix(), trial, workers_);
    const auto fell = [&](Index k) { return values_[k] - values[k] > allowed(k) / 4; };
    if (values.size() < values_.size() ||
        std::ranges::none_of(std::views::iota(Index{0}, count), fell)) {
      return false;
    }
    x() = std::move(trial[0]);
    values_ = values;
    return true;
  }

  [[nodiscard]] double negligible() const {
    return negligible_value(values_[options_.vectors - 1], options_.tolerance,
                            kValueRounding<Real>);
  }

  // A guess at the first eigenvalue outside the block.
  [[nodiscard]] double beyond() const { return values_[width_ - 1] * (1 + 1e-3); }

  // An eigenvalue is too high by about r* (L − λD)⁻¹ r. The cycle gives r* L⁻¹ r, which falls
  // short for the smooth errors, those whose own eigenvalue lies just beyond the block.
  [[nodiscard]] Eigen::VectorXd estimated_errors(const CoarseCorrection<Real>& correction) const {
    Eigen::VectorXd errors(options_.vectors + 1);
    for (Index k = 0; k < errors.size(); ++k) {
      const double value = std::max(values_[k], 0.0);
      const double shortfall = beyond() > value ? beyond() / (beyond() - value) : 1;
      const double energy = correction.rough_energy[k] + correction.smooth_energy[k];
      // No eigenvalue is negative, which settles those that are lost in rounding.
      errors[k] = std::isnan(energy)
                      ? energy
                      : std::min(kCycleShortfall * shortfall * std::abs(energy), value);
    }
    return errors;
  }

  // A step removes what the cycle sees of an error. So an error that a step has hardly lessened is
  // one that the cycle sees little of, and is larger than it looks.
  [[nodiscard]] Eigen::VectorXd with_slow_errors(const Eigen::VectorXd& seen,
                                                 const Eigen::VectorXd& before) const {
    if (before.size() == 0) return seen;
    const Eigen::ArrayXd removed =
        (1 - seen.array() / before.array().max(1e-300)).max(kLeastRemoved);
    const Eigen::ArrayXd enlarged = seen.array() * (kUsualRemoved / removed).max(1.0);
    return enlarged.min(values_.head(seen.size()).array().max(0.0)).max(seen.array());
  }

  [[nodiscard]] double relative_error(const Eigen::VectorXd& errors) const {
    const Index count = options_.vectors;
    return (errors.head(count).array() / values_.head(count).array().max(negligible()))
        .template maxCoeff<Eigen::PropagateNaN>();
  }

  // The angle by which two neighbouring vectors may have turned into each other. It is of no
  // account for an eigenvalue that is repeated to within the errors.
  [[nodiscard]] double mixing(const Eigen::VectorXd& errors) const {
    double worst = 0;
    for (Index k = 0; k < options_.vectors; ++k) {
      const double gap =
          std::max(values_[k + 1] - values_[k], options_.tolerance / 100 * negligible());
      worst = std::max(worst, std::sqrt(errors[k] * errors[k + 1]) / gap);
    }
    return worst;
  }

  // The largest error at one place, over a vector's typical modulus. A few light nodes can be far
  // off at no cost to the eigenvalue, and a gradient shows them.
  [[nodiscard]] double spike(const CoarseCorrection<Real>& correction) const {
    const Buffer<Real>& mass = grid_.matrix(1).mass;
    const double volume = Eigen::VectorX<Real>::Map(mass.data(), std::ssize(mass)).sum();
    const Index count = options_.vectors * packing_.lanes_per_vector;
    return lanes(correction.step).leftCols(count).cwiseAbs().maxCoeff() * std::sqrt(volume);
  }

  Solution<Real> result(const CoarseCorrection<Real>& correction, const Eigen::VectorXd& errors) {
    const Index count = options_.vectors;
    const double gap = std::max(beyond() - values_[0], errors[0]);
    return {values_.head(count).cwiseMax(0.0), correction.residual.head(count).cwiseSqrt(),
            std::move(x()), packing_, gap > 0 ? std::sqrt(errors[0] / gap) : 1};
  }

  const EmbeddingOptions& options_;
  Workers& workers_;
  Packing packing_;
  Index width_;  // in vectors
  Index coarse_width_;
  Multigrid<Real> grid_;
  Index level_ = 0;
  std::vector<Block<Real>> blocks_;  // x, then LOBPCG's last change
  Eigen::VectorXd values_;
  std::minstd_rand seeds_;
};

}  // namespace

template <class Real>
std::optional<Solution<Real>> solve_multilevel(const Laplacian<Real>& matrix,
                                               const EmbeddingOptions& options, Workers& workers) {
  return MultilevelSolver<Real>(matrix, options, workers).solve();
}

template std::optional<Solution<float>> solve_multilevel(const Laplacian<float>&,
                                                         const EmbeddingOptions&, Workers&);
template std::optional<Solution<double>> solve_multilevel(const Laplacian<double>&,
                                                          const EmbeddingOptions&, Workers&);

}  // namespace figureground::eigen
