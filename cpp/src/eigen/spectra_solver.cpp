// Shift-invert Lanczos, in rounds. Each round seeks the lowest pairs outside those already found,
// and a pair counts only if its true residual is at the level of rounding.
#include "eigen/solvers.hpp"

#ifdef FIGUREGROUND_HAS_SPECTRA
#include <Spectra/SymEigsSolver.h>

#include <Eigen/SparseCholesky>

#include "eigen/block_algebra.hpp"
#include "eigen/normalised_pairs.hpp"
#endif

namespace figureground {

#ifdef FIGUREGROUND_HAS_SPECTRA

bool has_spectra() { return true; }

namespace eigen {
namespace {

// Just above the factor's rounding error. A larger shift would crowd all the eigenvalues below it
// together, where Lanczos can neither tell them apart nor see that it has missed one.
constexpr double kShift = 1e-12;
// A pair is exact if its residual is under kAbsoluteError + kRelativeError · λ.
constexpr double kAbsoluteError = 1e-12;
constexpr double kRelativeError = 1e-8;
constexpr double kLanczosMargin = 0.05;  // Lanczos aims at this share of that
constexpr double kRoughTolerance = 0.02;
constexpr Index kMostEntries = 50'000'000;

// Spectra is real only, so it sees a complex vector as twice as many doubles.
template <class Entry>
class ExactSolver {
 public:
  using Matrix = Eigen::MatrixX<Entry>;
  using Vector = Eigen::VectorX<Entry>;

  ExactSolver(const Eigen::SparseMatrix<Entry>& laplacian, int restarts, Workers& workers)
      : laplacian_(laplacian), restarts_(restarts), workers_(workers), found_(laplacian.rows(), 0) {
    factor_.setShift(kShift).compute(laplacian);
    if (factor_.info() != Eigen::Success) throw NotConverged("the factorisation failed");
  }

  // Orthonormal vectors whose span holds the `wanted` lowest ones, lowest first.
  Matrix solve(Index wanted) {
    for (double lowest = 0;;) {
      // The lowest value sets the tolerance: close to zero, only its absolute error counts.
      const double bound = kLanczosMargin * (kAbsoluteError + kRelativeError * lowest);
      const double tolerance = std::min(bound / (lowest + kShift), kRoughTolerance);
      const Index missing = found_.cols() == 0 ? 1 : wanted - found_.cols();
      const Matrix fresh = lanczos(std::max<Index>(missing, 1), tolerance, lowest);
      // One Krylov space holds one vector for each eigenvalue, so only a round that finds nothing
      // lower proves that no repeat was missed.
      if (missing <= 0 && value_of(fresh.col(0)) >= values_[wanted - 1] - bound) break;
      const bool progress = take_exact_pairs(fresh);
      const double next = std::max(value_of(lanczos(1, kRoughTolerance, lowest).col(0)), 0.0);
      if (!progress && next <= 2 * lowest)
        throw NotConverged("Spectra found no further eigenvector");
      lowest = next;
    }
    Matrix lowest_first(found_.rows(), wanted);
    for (Index k = 0; k < wanted; ++k) lowest_first.col(k) = found_.col(ranked_[k]);
    return lowest_first;
  }

 private:
  static constexpr Index kDoubles = std::is_same_v<Entry, double> ? 1 : 2;

  // `gain` · (A + shift)⁻¹ on the complement of the vectors found.
  struct Operator {
    using Scalar = double;
    const ExactSolver& solver;
    double gain;

    [[nodiscard]] Index rows() const { return kDoubles * solver.found_.rows(); }
    [[nodiscard]] Index cols() const { return rows(); }
    void perform_op(const double* in, double* out) const {
      const Index nodes = solver.found_.rows();
      Vector::Map(reinterpret_cast<Entry*>(out), nodes) =
          gain * solver.inverse(Vector::Map(reinterpret_cast<const Entry*>(in), nodes));
    }
  };

  [[nodiscard]] Vector deflated(Vector x) const {
    x.noalias() -= found_ * (found_.adjoint() * x).eval();
    return x;
  }

  [[nodiscard]] Vector inverse(const Vector& x) const {
    workers_.check();
    return deflated(factor_.solve(deflated(x)));
  }

  // Lanczos leaves rough errors that are small under the inverse, but not under A.
  [[nodiscard]] Vector polished(const Vector& x) const {
    return deflated(inverse(x).normalized()).normalized();
  }

  // What lies along the vectors found is their error, which the last projection removes.
  [[nodiscard]] bool is_exact(const Vector& x, double value) const {
    return deflated(laplacian_ * x - value * x).norm() <= kAbsoluteError + kRelativeError * value;
  }

  [[nodiscard]] double value_of(const Vector& x) const {
    return std::real(x.dot(laplacian_ * x)) / x.squaredNorm();
  }

  // Up to `count` vectors near the lowest outside those found, whose values start at about
  // `lowest`.
  Matrix lanczos(Index count, double tolerance, double lowest) {
    Operator inverse_operator{*this, lowest + kShift};
    Eigen::VectorXd start(inverse_operator.rows());
    for (double& entry : start)
      entry = static_cast<double>(noise_()) / std::minstd_rand::max() - 0.5;
    // Spectra breaks down if it starts from an eigenvector, as it must on a complete graph.
    const Vector first =
        polished(Vector::Map(reinterpret_cast<Entry*>(start.data()), found_.rows()));
    if (is_exact(first, value_of(first))) return first;
    const Index basis = tolerance < kRoughTolerance ? 2 * count + 16 : 2 * count + 6;
    Spectra::SymEigsSolver<Operator> solver(inverse_operator, count, basis);
    solver.init(start.data());
    solver.compute(Spectra::SortRule::LargestMagn, restarts_, tolerance);
    if (solver.info() != Spectra::CompInfo::Successful) {
      throw NotConverged("Spectra did not converge in " + std::to_string(restarts_) + " restarts");
    }
    const Eigen::MatrixXd doubles = solver.eigenvectors();
    Matrix vectors =
        Matrix::Map(reinterpret_cast<const Entry*>(doubles.data()), found_.rows(), count);
    workers_.for_each(count, [&](Index k) { vectors.col(k) = polished(vectors.col(k)); });
    return vectors;
  }

  // Whether there were any. Rayleigh-Ritz also drops i·z, which to Spectra is another vector.
  bool take_exact_pairs(const Matrix& fresh) {
    const Matrix products = laplacian_ * fresh;
    const DenseEigenpairs ritz =
        ritz_pairs((fresh.adjoint() * products).template cast<std::complex<double>>(),
                   (fresh.adjoint() * fresh).template cast<std::complex<double>>(), 1e-2);
    const Index before = found_.cols();
    for (Index k = 0; k < ritz.values.size(); ++k) {
      Vector mix;
      if constexpr (kDoubles == 1) {
        mix = ritz.vectors.col(k).real();
      } else {
        mix = ritz.vectors.col(k);
      }
      const Vector x = fresh * mix;
      if (!is_exact(x, ritz.values[k])) continue;
      found_.conservativeResize(Eigen::NoChange, found_.cols() + 1);
      found_.rightCols(1) = x;
      const auto place = std::ranges::upper_bound(values_, ritz.values[k]) - values_.begin();
      values_.insert(values_.begin() + place, ritz.values[k]);
      ranked_.insert(ranked_.begin() + place, found_.cols() - 1);
    }
    return found_.cols() > before;
  }

  const Eigen::SparseMatrix<Entry>& laplacian_;
  int restarts_;
  Workers& workers_;
  Eigen::SimplicialLDLT<Eigen::SparseMatrix<Entry>> factor_;
  Matrix found_;
  std::vector<double> values_;  // of the vectors found, ascending
  std::vector<Index> ranked_;   // and the column of each
  std::minstd_rand noise_;
};

template <class Entry, class Real>
Eigen::MatrixXcd lowest_vectors(const SparseAdjacency<Real>& matrix,
                                const EmbeddingOptions& options, Workers& workers) {
  const GraphView<Real> graph = matrix.graph();
  std::vector<Eigen::Triplet<Entry>> entries;
  entries.reserve(graph.starts.back() + graph.nodes());
  for (Index p = 0; p < graph.nodes(); ++p) {
    entries.emplace_back(p, p, 1);
    for (Index e = graph.starts[p]; e < graph.starts[p + 1]; ++e) {
      if constexpr (std::is_same_v<Entry, double>) {
        entries.emplace_back(p, graph.neighbours[e], -matrix.entry(p, e).real());
      } else {
        entries.emplace_back(p, graph.neighbours[e], -matrix.entry(p, e));
      }
    }
  }
  Eigen::SparseMatrix<Entry> laplacian(graph.nodes(), graph.nodes());
  laplacian.setFromTriplets(entries.begin(), entries.end());
  return ExactSolver<Entry>(laplacian, options.max_iterations, workers)
      .solve(options.vectors)
      .template cast<std::complex<double>>();
}

}  // namespace

template <class Real>
Solution<Real> solve_spectra(const SparseAdjacency<Real>& matrix, const EmbeddingOptions& options,
                             Workers& workers) {
  require(matrix.graph().starts.back() + matrix.nodes() < kMostEntries,
          "the graph is too large for solver=\"spectra\"");
  const Packing packing = matrix.packing;
  Block<double> y = to_block<double>(
      packing.real() ? lowest_vectors<double>(matrix, options, workers)
                     : lowest_vectors<std::complex<double>>(matrix, options, workers),
      packing.columns_for(options.vectors), packing);
  Block<double> scratch(y.shape);
  return to_solution<Real>(matrix, y, to_ritz_vectors(matrix, y, scratch, workers), options.vectors,
                           workers);
}

#else

bool has_spectra() { return false; }

namespace eigen {

template <class Real>
Solution<Real> solve_spectra(const SparseAdjacency<Real>& /*matrix*/,
                             const EmbeddingOptions& /*options*/, Workers& /*workers*/) {
  throw std::runtime_error(
      "solver=\"spectra\" needs Spectra, which was not found when figureground was built: install "
      "libspectra-dev (or spectra from Homebrew or vcpkg, spectralib from conda-forge) and "
      "rebuild");
}

#endif

template Solution<float> solve_spectra(const SparseAdjacency<float>&, const EmbeddingOptions&,
                                       Workers&);
template Solution<double> solve_spectra(const SparseAdjacency<double>&, const EmbeddingOptions&,
                                        Workers&);

}  // namespace eigen
}  // namespace figureground
