// Shift-invert Lanczos. Spectra is real only, so it sees a complex vector as 2n doubles.
#include "eigen/solvers.hpp"

#ifdef FIGUREGROUND_HAS_SPECTRA
#include <Spectra/SymEigsSolver.h>

#include <Eigen/SparseCholesky>
#include <cstdio>
#include <random>
#endif

namespace figureground {

#ifdef FIGUREGROUND_HAS_SPECTRA

bool has_spectra() { return true; }

namespace eigen {
namespace {

using Complex = std::complex<double>;
using Sparse = Eigen::SparseMatrix<Complex>;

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

// shift · (A + shift)⁻¹ on the complement of the vectors found so far.
class ShiftInverse {
 public:
  using Scalar = double;

  ShiftInverse(const Sparse& matrix, double shift, const Eigen::MatrixXcd& found, Workers& workers)
      : shift_(shift), found_(found), workers_(workers) {
    factor_.setShift(shift).compute(matrix);
    if (factor_.info() != Eigen::Success) throw NotConverged("the sparse factorisation failed");
    if (getenv("DBG"))
      std::printf("factor nnz %ld t %g\n", factor_.matrixL().nestedExpression().nonZeros(),
                  clock() / 1e6);
  }

  [[nodiscard]] Index rows() const { return 2 * factor_.rows(); }
  [[nodiscard]] Index cols() const { return rows(); }
  [[nodiscard]] double eigenvalue(double own) const { return shift_ / own - shift_; }

  void perform_op(const double* in, double* out) const {
    workers_.check();
    auto y = Eigen::VectorXcd::Map(reinterpret_cast<Complex*>(out), factor_.rows());
    Eigen::VectorXcd x = Eigen::VectorXcd::Map(reinterpret_cast<const Complex*>(in), y.size());
    x -= found_ * (found_.adjoint() * x);
    y = factor_.solve(shift_ * x);
    y -= found_ * (found_.adjoint() * y);
  }

 private:
  double shift_;
  const Eigen::MatrixXcd& found_;
  Workers& workers_;
  Eigen::SimplicialLDLT<Sparse> factor_;
};

DenseEigenpairs lanczos(ShiftInverse& inverse, Index count, double tolerance, int restarts,
                        std::minstd_rand& noise) {
  Eigen::VectorXd start(inverse.rows());
  for (double& value : start) value = static_cast<double>(noise()) / std::minstd_rand::max() - 0.5;
  Spectra::SymEigsSolver<ShiftInverse> solver(inverse, count,
                                              std::min(2 * count + 10, inverse.rows()));
  solver.init(start.data());
  solver.compute(Spectra::SortRule::LargestAlge, restarts, tolerance);
  if (solver.info() != Spectra::CompInfo::Successful) {
    throw NotConverged("Spectra did not converge in " + std::to_string(restarts) + " restarts");
  }
  if (getenv("DBG"))
    std::printf("lanczos %ld ops %ld t %g\n", count, solver.num_operations(), clock() / 1e6);
  const Eigen::MatrixXd parts = solver.eigenvectors();
  return {solver.eigenvalues().unaryExpr([&](double own) { return inverse.eigenvalue(own); }),
          Eigen::MatrixXcd::Map(reinterpret_cast<const Complex*>(parts.data()), parts.rows() / 2,
                                parts.cols())};
}

// Each eigenvector z has a twin i·z in the real view, which Spectra may or may not return.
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

  DenseEigenpairs pairs{{}, Eigen::MatrixXcd(matrix.nodes(), 0)};
  // On an image the first eigenvalues are about 1/n apart, and the shift should be no larger.
  ShiftInverse inverse(normal, 1.0 / matrix.nodes(), pairs.vectors, workers);
  std::minstd_rand noise;
  const auto search = [&](Index count, double tolerance) {
    return lanczos(inverse, count, tolerance, options.max_iterations, noise);
  };
  // One Krylov space holds one vector per eigenvalue, so look again until nothing lower is left.
  while (pairs.values.size() < wanted ||
         search(1, 1e-2).values[0] < pairs.values[wanted - 1] * (1 - 1e-9) - 1e-14) {
    const Index before = pairs.values.size();
    const Index missing = std::max<Index>(wanted - before, 1);
    pairs = distinct_pairs(normal, pairs.vectors, search(missing, 1e-9).vectors, real);
    if (pairs.values.size() == before) throw NotConverged("Spectra found no further eigenvector");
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
