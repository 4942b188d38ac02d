// Shift-invert Lanczos. Spectra is real only, so it sees a complex vector as 2n doubles.
#include "eigen/solvers.hpp"

#ifdef FIGUREGROUND_HAS_SPECTRA
#include <Spectra/SymEigsSolver.h>

#include <random>

#include "eigen/split_cholesky.hpp"
#endif

namespace figureground {

#ifdef FIGUREGROUND_HAS_SPECTRA

bool has_spectra() { return true; }

namespace eigen {
namespace {

using Complex = std::complex<double>;
using Sparse = SplitCholesky::Matrix;

constexpr double kTolerance = 1e-8;  // of Lanczos's residuals
constexpr int kTwinlessRestarts = 20;
constexpr double kSmallestShift = 1e-11;  // well above the rounding error of the factor

// D^(−1/2) L D^(−1/2), with the degrees summed again in double precision.
template <class Real>
Sparse normalised(GraphView<Real> graph, Eigen::VectorXd& scale) {
  const Index nodes = graph.nodes();
  require(graph.starts.back() + nodes < 50'000'000,
          "the graph is too large for solver=\"spectra\"");
  scale.setZero(nodes);
  for (Index p = 0; p < nodes; ++p) {
    for (Index e = graph.starts[p]; e < graph.starts[p + 1]; ++e) {
      scale[p] += std::abs(Complex(graph.weights[e]));
    }
  }
  scale = scale.cwiseSqrt().cwiseInverse();
  std::vector<Eigen::Triplet<Complex>> entries;
  entries.reserve(graph.starts.back() + nodes);
  for (Index p = 0; p < nodes; ++p) {
    entries.emplace_back(p, p, 1);
    for (Index e = graph.starts[p]; e < graph.starts[p + 1]; ++e) {
      const Node q = graph.neighbours[e];
      entries.emplace_back(p, q, -scale[p] * scale[q] * Complex(graph.weights[e]));
    }
  }
  Sparse matrix(nodes, nodes);
  matrix.setFromTriplets(entries.begin(), entries.end());
  return matrix;
}

// Removes from y its part in the span of the orthonormal columns of `basis`.
template <class Basis, class Vector>
void project_out(const Basis& basis, Vector& y, Workers& workers) {
  constexpr Index kChunk = 8192;
  using Matrix = Eigen::Matrix<typename Basis::Scalar, Eigen::Dynamic, Eigen::Dynamic>;
  if (basis.cols() == 0) return;
  Matrix parts(basis.cols(), Workers::chunks(y.size(), kChunk));
  workers.for_chunks(y.size(), kChunk, [&](Index begin, Index end) {
    parts.col(begin / kChunk).noalias() =
        basis.middleRows(begin, end - begin).adjoint() * y.segment(begin, end - begin);
  });
  const auto overlap = parts.rowwise().sum().eval();
  workers.for_chunks(y.size(), kChunk, [&](Index begin, Index end) {
    y.segment(begin, end - begin).noalias() -= basis.middleRows(begin, end - begin) * overlap;
  });
}

// shift · (A + shift)⁻¹ on the complement of the vectors found so far, for one run of Lanczos.
//
// For each Lanczos vector v, its twin i·v is orthogonal to the whole Krylov space in exact
// arithmetic. Rounding lets the twins in, where they take half the work, so the first
// `twins` are kept out. That suits an image, but elsewhere it can give false eigenvalues.
class ShiftInverse {
 public:
  using Scalar = double;

  ShiftInverse(const SplitCholesky& factor, double shift, const Eigen::MatrixXcd& found,
               Index twins, Workers& workers)
      : factor_(factor), shift_(shift), found_(found), workers_(workers), twins_(rows(), twins) {}

  [[nodiscard]] Index rows() const { return 2 * found_.rows(); }
  [[nodiscard]] Index cols() const { return rows(); }

  void perform_op(const double* in, double* out) const {
    const auto x = Eigen::VectorXcd::Map(reinterpret_cast<const Complex*>(in), found_.rows());
    auto y = Eigen::VectorXcd::Map(reinterpret_cast<Complex*>(out), found_.rows());
    y = shift_ * factor_.solve(x, workers_);
    project_out(found_, y, workers_);

    // After a restart the vectors are no longer orthogonal to the earlier ones.
    if (count_ < twins_.cols()) {
      auto twin = twins_.col(count_);
      Eigen::VectorXcd::Map(reinterpret_cast<Complex*>(twin.data()), x.size()) =
          x * Complex(0, 1 / x.norm());
      // Newer versions of Spectra first apply the operator to a vector that is not in the basis.
      if (count_ == 1 && std::abs(twins_.col(0).dot(twin)) > 1e-6) {
        twins_.col(0) = twin;
      } else {
        ++count_;
      }
    }
    auto parts = Eigen::VectorXd::Map(out, rows());
    project_out(twins_.leftCols(count_), parts, workers_);
  }

 private:
  const SplitCholesky& factor_;
  double shift_;
  const Eigen::MatrixXcd& found_;
  Workers& workers_;
  mutable Eigen::MatrixXd twins_;
  mutable Index count_ = 0;
};

// The `count` lowest pairs outside `found`; if `twinless`, only those that have converged.
DenseEigenpairs lanczos(const SplitCholesky& factor, double shift, const Eigen::MatrixXcd& found,
                        Index count, double tolerance, int restarts, bool twinless,
                        Workers& workers) {
  std::minstd_rand noise(found.cols() + 1);
  Eigen::VectorXcd start(found.rows());
  for (Complex& value : start) value = static_cast<double>(noise()) / std::minstd_rand::max() - 0.5;
  project_out(found, start, workers);

  const Index basis_size = std::min(2 * count + 8, 2 * found.rows());
  ShiftInverse inverse(factor, shift, found, twinless ? basis_size : 0, workers);
  Spectra::SymEigsSolver<ShiftInverse> solver(inverse, count, basis_size);
  solver.init(reinterpret_cast<const double*>(start.data()));
  solver.compute(Spectra::SortRule::LargestAlge, restarts, tolerance);
  if (solver.info() != Spectra::CompInfo::Successful && !twinless) {
    throw NotConverged("Spectra did not converge in " + std::to_string(restarts) + " restarts");
  }
  const Eigen::MatrixXd parts = solver.eigenvectors();
  return {shift / solver.eigenvalues().array() - shift,
          Eigen::MatrixXcd::Map(reinterpret_cast<const Complex*>(parts.data()), found.rows(),
                                parts.cols())};
}

// Spectra may still return an eigenvector's twin i·z.
// Rayleigh-Ritz over the complex numbers drops the twins and keeps true multiplicities.
DenseEigenpairs distinct_pairs(const Sparse& matrix, const Eigen::MatrixXcd& found,
                               const Eigen::MatrixXcd& fresh, bool real) {
  Eigen::MatrixXcd basis(found.rows(), found.cols() + fresh.cols());
  basis.leftCols(found.cols()) = found;
  basis.rightCols(fresh.cols()) = fresh;
  if (real) basis = basis.real().cast<Complex>();
  const Eigen::MatrixXcd product = matrix * basis;
  DenseEigenpairs pairs = ritz_pairs(basis.adjoint() * product, basis.adjoint() * basis, 1e-4);
  pairs.vectors = basis * pairs.vectors;
  return pairs;
}

// At least the wanted pairs of the normalised `matrix`.
DenseEigenpairs lowest_pairs(const Sparse& matrix, double shift, bool real,
                             const EmbeddingOptions& options, Workers& workers) {
  const Index wanted = options.vectors;
  const SplitCholesky factor(matrix, shift, workers);
  const Eigen::MatrixXcd none(matrix.rows(), 0);
  const int restarts = std::min(options.max_iterations, kTwinlessRestarts);
  DenseEigenpairs pairs = distinct_pairs(
      matrix, none,
      lanczos(factor, shift, none, wanted, kTolerance, restarts, true, workers).vectors, real);
  for (Index k = 0; k < pairs.values.size(); ++k) {
    const auto vector = pairs.vectors.col(k);
    if ((matrix * vector - pairs.values[k] * vector).norm() > 4 * kTolerance) pairs = {{}, none};
  }

  const auto search = [&](Index count, double tolerance) {
    return lanczos(factor, shift, pairs.vectors, count, tolerance, options.max_iterations, false,
                   workers);
  };
  // A rough value for the next pair will do, unless it is too near the last one to tell.
  const auto one_is_missing = [&] {
    const double last = pairs.values[wanted - 1] * (1 - 1e-9) - 1e-14;
    for (double tolerance = 2e-2;;) {
      const double margin = (search(1, tolerance).values[0] - last) / (last + shift);
      if (margin < 0 || margin > tolerance || tolerance <= kTolerance) return margin < 0;
      tolerance = std::max(margin / 4, kTolerance);
    }
  };
  // One Krylov space holds one vector per eigenvalue, so look again until nothing lower is left.
  while (pairs.values.size() < wanted || one_is_missing()) {
    const Index before = pairs.values.size();
    const Index missing = std::max<Index>(wanted - before, 1);
    pairs = distinct_pairs(matrix, pairs.vectors, search(missing, kTolerance).vectors, real);
    if (pairs.values.size() == before) throw NotConverged("Spectra found no further eigenvector");
  }
  return pairs;
}

}  // namespace

template <class Real>
Eigenpairs<Real> solve_spectra(const Laplacian<Real>& matrix, const EmbeddingOptions& options,
                               Workers& workers) {
  const Index wanted = options.vectors;
  if (matrix.nodes() < 3 * wanted + 12) {  // too few dimensions for a Krylov basis
    return first_pairs(matrix, solve_dense(matrix), wanted, workers);
  }
  Eigen::VectorXd scale;
  const Sparse normal = normalised(matrix.graph, scale);
  const bool real =
      std::ranges::all_of(matrix.graph.weights, [](auto weight) { return weight.imag() == 0; });

  // On an image the first eigenvalues are about 1/n apart, and the shift should be no larger. A
  // graph that is all but cut into many pieces has them far closer, and needs a second try.
  DenseEigenpairs pairs;
  try {
    pairs = lowest_pairs(normal, 1.0 / matrix.nodes(), real, options, workers);
  } catch (const NotConverged&) {
    pairs = lowest_pairs(normal, kSmallestShift, real, options, workers);
  }
  pairs.vectors = scale.asDiagonal() * pairs.vectors;
  return first_pairs(matrix, pairs, wanted, workers);
}

#else

bool has_spectra() { return false; }

namespace eigen {

template <class Real>
Eigenpairs<Real> solve_spectra(const Laplacian<Real>& /*matrix*/,
                               const EmbeddingOptions& /*options*/, Workers& /*workers*/) {
  throw std::runtime_error(
      "solver=\"spectra\" needs Spectra, which was not found when figureground was built: install "
      "libspectra-dev (or spectra from Homebrew or vcpkg, spectralib from conda-forge) and "
      "rebuild");
}

#endif

template Eigenpairs<float> solve_spectra(const Laplacian<float>&, const EmbeddingOptions&,
                                         Workers&);
template Eigenpairs<double> solve_spectra(const Laplacian<double>&, const EmbeddingOptions&,
                                          Workers&);

}  // namespace eigen
}  // namespace figureground
