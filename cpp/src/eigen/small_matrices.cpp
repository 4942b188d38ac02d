#include "eigen/small_matrices.hpp"

#include <Eigen/Eigenvalues>

#include "figureground/eigen/embedding.hpp"

namespace figureground::eigen {
namespace {

template <class Matrix>
DenseEigenpairs solve(const Matrix& matrix) {
  const Eigen::SelfAdjointEigenSolver<Matrix> solver(matrix);
  if (solver.info() != Eigen::Success) throw NotConverged("a dense eigensolve did not converge");
  return {solver.eigenvalues(), solver.eigenvectors().template cast<std::complex<double>>()};
}

template <class Matrix>
DenseEigenpairs solve(const Matrix& stiffness, const Matrix& mass, double independence) {
  // Gram-Schmidt on the coefficients: the columns of `basis` are orthonormal under `mass`.
  using Vector = Eigen::VectorX<typename Matrix::Scalar>;
  const Index size = mass.rows();
  Matrix basis(size, size);
  Index rank = 0;
  for (Index j = 0; j < size; ++j) {
    const Vector overlap = basis.leftCols(rank).adjoint() * mass.col(j);
    const double length = std::real(mass(j, j));
    const double fresh = length - overlap.squaredNorm();
    if (!(fresh > independence * length)) continue;
    basis.col(rank) = Vector::Unit(size, j) - basis.leftCols(rank) * overlap;
    basis.col(rank++) /= std::sqrt(fresh);
  }
  if (rank == 0) return {{}, Eigen::MatrixXcd(size, 0)};
  basis.conservativeResize(size, rank);
  const Matrix half = stiffness * basis;
  const Matrix adjoint = basis.adjoint();
  DenseEigenpairs pairs = solve<Matrix>(adjoint * half);
  pairs.vectors = basis * pairs.vectors;
  return pairs;
}

}  // namespace

DenseEigenpairs hermitian_eigenpairs(const Eigen::MatrixXcd& matrix) {
  if (matrix.size() == 0) return {};
  return matrix.imag().isZero(0) ? solve<Eigen::MatrixXd>(matrix.real()) : solve(matrix);
}

DenseEigenpairs ritz_pairs(const Eigen::MatrixXcd& stiffness, const Eigen::MatrixXcd& mass,
                           double independence) {
  return stiffness.imag().isZero(0) && mass.imag().isZero(0)
             ? solve<Eigen::MatrixXd>(stiffness.real(), mass.real(), independence)
             : solve(stiffness, mass, independence);
}

}  // namespace figureground::eigen
