// Eigenvectors are found on the coarsest level, then interpolated and refined level by level.
#include <bit>
#include <limits>
#include <ranges>
#include <sstream>

#include "eigen/probe.hpp"
#include "eigen/rayleigh_ritz.hpp"
#include "eigen/solvers.hpp"

namespace figureground::eigen {
namespace {

// The last wanted vector converges at a rate set by its gap to the first one outside the block.
constexpr Index kGuardVectors = 3;
// On photos the true error is two to three times what the diagonal and one cycle see of it.
constexpr double kCycleShortfall = 5;
// At a rough tolerance, as on a photo, a search for missed pairs would take longer than the solve.
constexpr double kRoughTolerance = 0.01;
constexpr Index kCheapNodes = 4096;  // up to which the search is made all the same

// Coarse levels rank the vectors roughly and cost little, so they carry more of them. Each level
// can lose some, so the guard grows with each doubling beyond a million nodes.
Index coarse_width(Index width, Index nodes) {
  return width + 12 + kColumnStep * std::bit_width(static_cast<std::size_t>(nodes >> 20));
}

template <class Real>
class MultilevelSolver {
 public:
  MultilevelSolver(const Laplacian<Real>& fine, const EmbeddingOptions& options, Index width,
                   Index coarsest_nodes, Workers& workers)
      : options_(options),
        workers_(workers),
        width_(width),
        grid_(fine, coarsest_nodes, width, workers) {}

  Eigenpairs<Real> solve() {
    level_ = grid_.coarsest();
    blocks_.push_back(
        to_block<Real>(grid_.coarsest_vectors(), coarse_width(width_, grid_.matrix(0).nodes())));
    while (level_ > 0) {
      const bool first = level_-- == grid_.coarsest();
      x() = grid_.interpolate(level_, x(), level_ > 1 ? x().cols() : width_);
      if (first) project();
      grid_.smooth(level_, own_side(), x(), false);
      // The second level is large, and its vectors need only be good enough to interpolate.
      const int steps = level_ > 2 ? 3 : level_ == 1 ? 0 : 1;
      for (int step = 0; step < steps; ++step) {
        inverse_step(grid_.correction(level_, own_side(), x()));
      }
    }

    bool stalled = false;
    double previous = std::numeric_limits<double>::infinity();
    for (int iteration = 1;; ++iteration) {
      const CoarseCorrection<Real> correction = grid_.correction(0, own_side(), x());
      const double error = estimated_error(correction);
      if (error <= options_.tolerance) {
        const bool rough = options_.tolerance >= kRoughTolerance && x().rows() > kCheapNodes;
        if (rough || !take_in_missed_pairs()) return result(correction);
        previous = std::numeric_limits<double>::infinity();
        if (iteration < options_.max_iterations) continue;
      }
      if (iteration >= options_.max_iterations || !std::isfinite(error)) give_up(iteration, error);
      stalled = stalled || error > 0.6 * previous;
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

  // Rayleigh-Ritz, with noise in place of any column that has become dependent on the others.
  void project() {
    values_ = rayleigh_ritz<Real>(matrix(), blocks_, workers_);
    for (int attempt = 0; values_.size() < x().cols(); ++attempt) {
      if (attempt == 3) throw NotConverged("the multilevel solver's block lost its rank");
      fill_with_noise(matrix(), x(), values_.size(), noise_, workers_);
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

  // Whether random probes lower a wanted eigenvalue by more than the tolerance. If not, the block
  // stays as it is.
  bool take_in_missed_pairs() {
    blocks_.resize(1);
    const double bar = values_[options_.vectors - 1] * (1 - 2 * options_.tolerance);
    std::array<Block<Real>, 2> trial{Block<Real>(),
                                     probe_beyond(grid_, x(), bar, noise_, workers_)};
    trial[0] = Block<Real>(x().shape);
    workers_.for_rows(x().rows(), width_,
                      [&](Index p) { std::copy_n(x().row(p), width_, trial[0].row(p)); });
    const Eigen::VectorXd values = rayleigh_ritz<Real>(matrix(), trial, workers_);
    const auto fell = [&](Index k) {
      return values_[k] - values[k] > options_.tolerance * std::max(values[k], negligible());
    };
    if (values.size() < width_ ||
        std::ranges::none_of(std::views::iota(Index{0}, options_.vectors), fell)) {
      return false;
    }
    x() = std::move(trial[0]);
    values_ = values;
    return true;
  }

  // The error of a smaller eigenvalue is measured against this one.
  [[nodiscard]] double negligible() const {
    const double rounding = std::max(1e-4 * std::numeric_limits<Real>::epsilon(), 1e-14);
    return std::max(1e-3 * beyond(), rounding / options_.tolerance);
  }

  // A guess at the first eigenvalue outside the block.
  [[nodiscard]] double beyond() const { return values_[width_ - 1] * (1 + 1e-3); }

  // An eigenvalue is too high by about r* (L − λD)⁻¹ r. The cycle gives r* L⁻¹ r, which falls
  // short for the smooth errors, those whose own eigenvalue lies just beyond the block.
  [[nodiscard]] double estimated_error(const CoarseCorrection<Real>& correction) const {
    double worst = 0;
    for (Index k = 0; k < options_.vectors; ++k) {
      const double value = std::max(values_[k], 0.0);
      const double shortfall = beyond() > value ? beyond() / (beyond() - value) : 1;
      const double energy = correction.rough_energy[k] + correction.smooth_energy[k];
      const double error = kCycleShortfall * shortfall * energy / std::max(value, negligible());
      if (!(error <= worst)) worst = error;
    }
    return worst;
  }

  Eigenpairs<Real> result(const CoarseCorrection<Real>& correction) {
    Eigenpairs<Real> pairs{{}, {}, std::move(x())};
    for (Index k = 0; k < options_.vectors; ++k) {
      pairs.values.push_back(std::max(values_[k], 0.0));
      pairs.residuals.push_back(std::sqrt(correction.residual[k]));
    }
    return pairs;
  }

  [[noreturn]] void give_up(int iterations, double error) const {
    std::ostringstream message;
    message << "the multilevel solver reached an estimated error of " << error << " after "
            << iterations << " iterations, expected at most tol = " << options_.tolerance;
    throw NotConverged(message.str());
  }

  const EmbeddingOptions& options_;
  Workers& workers_;
  Index width_;
  Multigrid<Real> grid_;
  Index level_ = 0;
  std::vector<Block<Real>> blocks_;  // x, then LOBPCG's last change
  Eigen::VectorXd values_;
  std::minstd_rand noise_;
};

}  // namespace

template <class Real>
Eigenpairs<Real> solve_multilevel(const Laplacian<Real>& matrix, const EmbeddingOptions& options,
                                  Workers& workers) {
  const Index width = padded_width(options.vectors + kGuardVectors);
  const Index coarsest_nodes = std::max<Index>(64, 2 * coarse_width(width, matrix.nodes()));
  if (matrix.nodes() <= coarsest_nodes) {
    return first_pairs(matrix, solve_dense(matrix), options.vectors, workers);
  }
  return MultilevelSolver<Real>(matrix, options, width, coarsest_nodes, workers).solve();
}

template Eigenpairs<float> solve_multilevel(const Laplacian<float>&, const EmbeddingOptions&,
                                            Workers&);
template Eigenpairs<double> solve_multilevel(const Laplacian<double>&, const EmbeddingOptions&,
                                             Workers&);

}  // namespace figureground::eigen
