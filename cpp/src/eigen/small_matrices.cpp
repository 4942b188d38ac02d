#include "eigen/small_matrices.hpp"

#include <Eigen/Eigenvalues>

#include "figureground/eigen/embedding.hpp"

namespace figureground::eigen {

DenseEigenpairs hermitian_eigenpairs(const Eigen::MatrixXcd& matrix) {
  if (matrix.size() == 0) return {};
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXcd> solver(matrix);
  if (solver.info() != Eigen::Success) throw NotConverged("a dense eigensolve did not converge");
  return {solver.eigenvalues(), solver.eigenvectors()};
}

DenseEigenpairs ritz_pairs(const Eigen::MatrixXcd& stiffness, const Eigen::MatrixXcd& mass,
                           double independence) {
  // Gram-Schmidt on the coefficients: the columns of `basis` are orthonormal under `mass`.
  const Index size = mass.rows();
  Eigen::MatrixXcd basis(size, size);
  Index rank = 0;
  for (Index j = 0; j < size; ++j) {
    const Eigen::VectorXcd overlap = basis.leftCols(rank).adjoint() * mass.col(j);
    const double fresh = mass(j, j).real() - overlap.squaredNorm();
    if (!(fresh > independence * mass(j, j).real())) continue;
    basis.col(rank) = Eigen::VectorXcd::Unit(size, j) - basis.leftCols(rank) * overlap;
    basis.col(rank++) /= std::sqrt(fresh);
  }
  basis.conservativeResize(size, rank);
  const Eigen::MatrixXcd half = stiffness * basis;
  const Eigen::MatrixXcd adjoint = basis.adjoint();
  DenseEigenpairs pairs = hermitian_eigenpairs(adjoint * half);
  pairs.vectors = basis * pairs.vectors;
  return pairs;
}

}  // namespace figureground::eigen
