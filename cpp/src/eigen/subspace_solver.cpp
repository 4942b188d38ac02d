// Filtered subspace iteration: a random block is multiplied by a function of the matrix that
// favours the low end of the spectrum, and projected now and then.
#include <Eigen/Cholesky>
#include <cmath>

#include "eigen/banded_inverse.hpp"
#include "eigen/block_algebra.hpp"
#include "eigen/filter.hpp"
#include "eigen/normalised_pairs.hpp"
#include "eigen/small_matrices.hpp"
#include "eigen/solvers.hpp"

namespace figureground::eigen {
namespace {

constexpr double kHighestEigenvalue = 2;  // of any normalised Laplacian
constexpr int kLanczosSteps = 6;
constexpr int kFirstDegree = 8;
constexpr int kMostDegree = 400;
constexpr double kErrorMargin = 2;
// How far a filter must favour a vector over the block's last one, for it to be sure of a place.
constexpr double kSureGain = 4;
// The inverse's shift stays this share of the block's spread below it, so that none swamps the
// rest.
constexpr double kShiftShare = 0.03;
constexpr double kLeastShift = 1e-13;    // well above the factor's rounding error
constexpr double kFloatResidual = 1e-5;  // about the least that single precision reaches
// The degree grows as 1/√λ. A block that sinks below this is smooth enough for multigrid.
constexpr double kSmoothValue = 4e-3;
constexpr int kHandoverDegree = 4000;

class SubspaceSolver {
 public:
  SubspaceSolver(const Adjacency& matrix, const EmbeddingOptions& options, Handover handover,
                 Workers& workers)
      : matrix_(matrix),
        packing_(matrix.packing),
        options_(options),
        handover_(handover),
        workers_(workers),
        wanted_(options.vectors),
        width_(packing_.padded(wanted_ + std::clamp<Index>(2 * wanted_ / 3, 6, 32))) {}

  // Nearly all of this runs in single precision.
  template <class Real>
  std::optional<Solution<Real>> solve_by_polynomials() {
    Block<double> y;
    {
      Block<float> rough({matrix_.nodes(), packing_.columns_for(width_)});
      fill_with_noise(rough, 0, packing_, seeds_, workers_);
      if (!iterate(rough, survey_spectrum())) return std::nullopt;
      y = copy_as<double>(rough, rough.cols(), workers_);
    }
    if (!iterate(y, std::nullopt)) return std::nullopt;
    return result<Real>(y);
  }

  // `lowest_gap` is a guess at the distance between the lowest eigenvalues.
  template <class Real>
  Solution<Real> solve_by_inverses(BandedInverse& inverse, double lowest_gap) {
    inverse_ = &inverse;
    Block<double> y({matrix_.nodes(), packing_.columns_for(width_)});
    fill_with_noise(y, 0, packing_, seeds_, workers_);
    Filter first = inverse_filter(0, lowest_gap, 1);
    first.degree = 3;
    iterate(y, first);
    return result<Real>(y);
  }

 private:
  template <class Real>
  Solution<Real> result(Block<double>& y) {
    Solution<Real> solution = to_solution<Real>(matrix_, y, ritz_, wanted_, workers_);
    solution.first_vector_error = std::min(ritz_.residuals[0] / gap(0), 1.0);
    return solution;
  }

  // Factors the matrix at a shift of about `distance` below `lowest`, or else further below, where
  // the factorisation shows that no eigenvalue is lower.
  Filter inverse_filter(double lowest, double distance, double cut) {
    distance = std::max(distance, kLeastShift);
    const double present = lowest - inverse_->shift();
    if (!(present > distance / 4 && present < 4 * distance)) {
      while (!inverse_->factor(lowest - distance, workers_)) {
        if (!(distance < kHighestEigenvalue)) throw NotConverged("the factorisation failed");
        distance *= 3;
      }
    }
    return Filter::inverse(inverse_->shift(), cut);
  }

  // Sets `top_` by a few steps of Lanczos, and returns a first filter, from the mean eigenvalue up.
  Filter survey_spectrum() {
    Block<float> v({matrix_.nodes(), kColumnStep});
    Block<float> w(v.shape);
    fill_with_noise(v, 0, packing_, seeds_, workers_);
    const auto dot = [&](const Block<float>& a, const Block<float>& b) {
      return gram(a, b, packing_, workers_).trace().real();
    };
    // All the lanes form one long vector, on which the matrix has the same eigenvalues.
    Eigen::MatrixXcd tridiagonal = Eigen::MatrixXcd::Zero(kLanczosSteps, kLanczosSteps);
    lanes(v) /= std::sqrt(dot(v, v));
    double beta = 0;
    Index steps = 0;
    do {
      if (steps > 0) {
        tridiagonal(steps, steps - 1) = tridiagonal(steps - 1, steps) = beta;
        lanes(w) /= beta;
        std::swap(v, w);
      }
      matrix_.apply({.product = -1, .own = 1, .kept = -beta}, v, w, workers_);
      const double alpha = dot(v, w);
      tridiagonal(steps, steps) = alpha;
      lanes(w) -= static_cast<float>(alpha) * lanes(v);
      beta = std::sqrt(dot(w, w));
    } while (++steps < kLanczosSteps && beta > kFloatResidual);
    const auto ritz = hermitian_eigenpairs(tridiagonal.topLeftCorner(steps, steps));
    const double residual = beta * std::abs(ritz.vectors(steps - 1, steps - 1));
    top_ = std::min(ritz.values[steps - 1] + 1.5 * residual + kFloatResidual, kHighestEigenvalue);
    Filter first = Filter::chebyshev(tridiagonal(0, 0).real(), top_);
    first.degree = std::min(kFirstDegree, first.degree_for(std::log(matrix_.nodes()), 0.9));
    return first;
  }

  // Until the tolerance is met, or until single precision has no more to give. False to hand over.
  template <class Real>
  bool iterate(Block<Real>& y, std::optional<Filter> filter) {
    Block<Real> scratch(y.shape);
    for (double previous = 1;; filter = next_filter()) {
      if (filter) {
        if (std::ssize(filters_) == options_.max_iterations) {
          give_up("subspace", options_.max_iterations, excess() * options_.tolerance,
                  options_.tolerance);
        }
        apply(*filter, y, scratch);
      }
      project(y, scratch);
      // Eigenvalues above `top_` grow too, and show by lifting the block.
      if (ritz_.values[width_ - 1] + ritz_.residuals[width_ - 1] > top_ && filter && !inverse_ &&
          ritz_.values[width_ - 1] > filter->centre) {
        top_ = kHighestEigenvalue;
      }
      if (excess() <= 1) return true;
      if (handover_ == Handover::kAllowed &&
          (ritz_.values[width_ - 1] < kSmoothValue || total_degree_ > kHandoverDegree)) {
        return false;
      }
      if constexpr (std::is_same_v<Real, float>) {
        double residual = 0;
        for (Index k = 0; k < wanted_; ++k) {
          if (excess(k) > 1) residual = std::max(residual, ritz_.residuals[k]);
        }
        const bool stalled = residual < 10 * kFloatResidual && residual > previous / 2;
        if (residual < kFloatResidual || stalled) return true;
        previous = residual;
      }
    }
  }

  // After a projection, `before` holds the Laplacian times y.
  template <class Real>
  void apply(Filter filter, Block<Real>& y, Block<Real>& before) {
    // The lowest vectors outgrow the rest. Mixing the columns keeps them apart, and if the last
    // two terms are mixed alike, their recurrence goes on as if nothing had happened.
    const double stride = steps_between_mixing<Real>(filter);
    for (int step = 1, unmixed = 1; step <= filter.degree; ++step, ++unmixed) {
      advance(filter, step, y, before);
      const bool last = step == filter.degree;
      if (last ? unmixed <= stride / 2 : unmixed + 1 <= stride) continue;
      const Eigen::MatrixXcd factor = orthonormaliser(y);
      multiply(y, factor, packing_, workers_);
      if (!last && inverse_ == nullptr) multiply(before, factor, packing_, workers_);
      unmixed = 0;
    }
    filters_.push_back(filter);
    total_degree_ += filter.degree;
  }

  template <class Real>
  void advance(Filter filter, int step, Block<Real>& y, Block<Real>& before) {
    if constexpr (std::is_same_v<Real, double>) {
      if (inverse_ != nullptr) return inverse_->solve(y, workers_);
    }
    const double gain = (step == 1 ? 1 : 2) / filter.radius;
    if (step == 1 && !filters_.empty()) {
      workers_.for_chunks(y.rows(), 1024, [&](Index begin, Index end) {
        auto rows = lanes(before, begin, end);
        rows = Real(gain * filter.centre) * lanes(y, begin, end) - Real(gain) * rows;
      });
    } else {
      matrix_.apply({gain, gain * (filter.centre - 1), step == 1 ? 0.0 : -1.0}, y, before,
                    workers_);
    }
    std::swap(y, before);
  }

  // How long the other columns' share of each vector, about its residual, may grow.
  template <class Real>
  [[nodiscard]] double steps_between_mixing(Filter filter) const {
    constexpr double kMostShare = std::is_same_v<Real, float> ? 100 : 1e5;
    constexpr double kLeastShare = 30 * std::numeric_limits<Real>::epsilon();
    const auto steps = [&](double value, double share) {
      return std::log(kMostShare / std::max(share, kLeastShare)) /
             std::max(filter.rate(value), 1e-3);
    };
    if (filters_.empty()) return steps(0, 1 / std::sqrt(matrix_.nodes()));
    double least = std::numeric_limits<double>::infinity();
    for (Index k = 0; k < wanted_; ++k) {
      const double residual = ritz_.residuals[k];
      const double share = std::min(residual / gap(k), 1.0);
      least = std::min(least, steps(std::max(ritz_.values[k] - 10 * residual, 0.0), share));
    }
    return least;
  }

  // R⁻¹ of a Cholesky QR. The shift keeps it regular, so the span stays, if y is nearly dependent.
  template <class Real>
  [[nodiscard]] Eigen::MatrixXcd orthonormaliser(const Block<Real>& y) const {
    Eigen::MatrixXcd products = gram(y, y, packing_, workers_);
    products.diagonal().array() *= 1 + 8 * width_ * double{std::numeric_limits<Real>::epsilon()};
    products.diagonal().array() += std::numeric_limits<float>::min();
    return products.llt().matrixU().solve(Eigen::MatrixXcd::Identity(width_, width_));
  }

  // Rayleigh-Ritz, with noise in place of any vector that has become dependent on the others.
  template <class Real>
  void project(Block<Real>& y, Block<Real>& scratch) {
    for (int attempt = 0;; ++attempt) {
      ritz_ = to_ritz_vectors(matrix_, y, scratch, workers_);
      if (ritz_.values.size() == width_) return;
      if (attempt == 3) throw NotConverged("the subspace solver's block lost its rank");
      fill_with_noise(y, ritz_.values.size(), packing_, seeds_, workers_);
    }
  }

  // From a value to the spectrum outside the block. The last guard vectors converge late and
  // overstate it, so one in the middle stands in.
  [[nodiscard]] double gap(Index k) const {
    return std::max(ritz_.values[(wanted_ + width_) / 2] - ritz_.values[k], 1e-300);
  }

  [[nodiscard]] double allowed_error(Index k) const {
    const double least = negligible_value(ritz_.values[wanted_ - 1], options_.tolerance);
    return options_.tolerance * std::max(ritz_.values[k], least);
  }

  // The random start held about 1/√n of any eigenvector. This is the logarithm of what the filters
  // have made of that share, if its eigenvalue is too far below value k. From 0 on it would have
  // taken a place in the block, so no pair can have been missed.
  [[nodiscard]] double log_exposure(Index k) const {
    double own = 0;
    double last = 0;
    for (const Filter& filter : filters_) {
      own += filter.log_gain(ritz_.values[k] - allowed_error(k));
      last += filter.log_gain(ritz_.values[width_ - 1]);
    }
    // It competes with the n vectors that no filter favours, and with the few just past the block.
    return own - std::max(std::log(matrix_.nodes()) / 2, last + std::log(kSureGain));
  }

  // A bound on the error of a value, over the error that is allowed.
  [[nodiscard]] double excess(Index k) const {
    const double residual = ritz_.residuals[k];
    const double exposure = log_exposure(k);
    // A smaller share would still show in the residual, in proportion to its distance.
    const double bound = exposure < 0 ? residual * std::exp(-exposure)
                                      : residual * std::min(kErrorMargin * residual / gap(k), 1.0);
    return std::min(bound, ritz_.values[k]) / allowed_error(k);
  }

  [[nodiscard]] double excess() const {
    double worst = 0;
    for (Index k = 0; k < wanted_; ++k) worst = std::max(worst, excess(k));
    return worst;
  }

  Filter next_filter() {
    // The block's last value falls as it converges, so the degree rises by steps.
    const int most =
        std::clamp(total_degree_ * 3 / 2, inverse_ != nullptr ? 1 : kFirstDegree, kMostDegree);
    // An eigenvalue that is repeated past the block's end leaves no gap, so one is kept open.
    const double last = ritz_.values[wanted_ - 1];
    const double least_gap = 0.5 * std::max(top_ - last, 0.0) / (most * most);
    const double cut = ritz_.values[width_ - 1];
    const double lowest = ritz_.values[0];
    Filter filter = inverse_ != nullptr ? inverse_filter(lowest, kShiftShare * (cut - lowest), cut)
                                        : Filter::chebyshev(std::max(cut, last + least_gap), top_);
    for (Index k = 0; k < wanted_; ++k) {
      if (excess(k) <= 1) continue;
      const double residual = ritz_.residuals[k];
      const double allowed = allowed_error(k);
      const double linear = std::log(residual / allowed);
      const double quadratic = std::log(residual / std::sqrt(allowed * gap(k) / kErrorMargin));
      const double unseen = -log_exposure(k);
      const double needed =
          std::min(std::max(std::min(linear, quadratic), unseen), (linear + std::max(unseen, 0.0)));
      filter.degree =
          std::max(filter.degree, std::min(filter.degree_for(needed, ritz_.values[k]), most));
    }
    return filter;
  }

  const Adjacency& matrix_;
  Packing packing_;
  const EmbeddingOptions& options_;
  Handover handover_;
  Workers& workers_;
  Index wanted_;
  Index width_;
  double top_ = kHighestEigenvalue;   // above the spectrum
  std::vector<Filter> filters_;       // those applied so far
  BandedInverse* inverse_ = nullptr;  // if the filters are its powers
  int total_degree_ = 0;
  RitzValues ritz_;
  std::minstd_rand seeds_;
};

}  // namespace

template <class Real>
std::optional<Solution<Real>> solve_chebyshev(const Adjacency& matrix,
                                              const EmbeddingOptions& options, Handover handover,
                                              Workers& workers) {
  return SubspaceSolver(matrix, options, handover, workers).solve_by_polynomials<Real>();
}

template <class Real>
Solution<Real> solve_banded(const SparseAdjacency<Real>& matrix, const EmbeddingOptions& options,
                            double length, Workers& workers) {
  BandedInverse inverse(matrix, workers);
  return SubspaceSolver(matrix, options, Handover::kForbidden, workers)
      .solve_by_inverses<Real>(inverse, 1 / (length * length));
}

template Solution<float> solve_banded(const SparseAdjacency<float>&, const EmbeddingOptions&,
                                      double, Workers&);
template Solution<double> solve_banded(const SparseAdjacency<double>&, const EmbeddingOptions&,
                                       double, Workers&);

template std::optional<Solution<float>> solve_chebyshev(const Adjacency&, const EmbeddingOptions&,
                                                        Handover, Workers&);
template std::optional<Solution<double>> solve_chebyshev(const Adjacency&, const EmbeddingOptions&,
                                                         Handover, Workers&);

}  // namespace figureground::eigen
