// Dense eigenproblems of at most a few hundred unknowns. Real input gives real vectors.
#pragma once

#include <Eigen/Core>

namespace figureground::eigen {

struct DenseEigenpairs {
  Eigen::VectorXd values;  // ascending
  Eigen::MatrixXcd vectors;
};

DenseEigenpairs hermitian_eigenpairs(const Eigen::MatrixXcd& matrix);

// The `independence` that Gram matrices summed in this precision can resolve.
template <class Real>
constexpr double kIndependence = sizeof(Real) == 4 ? 1e-3 : 1e-7;

// The pairs of stiffness·v = λ·mass·v, both being Gram matrices of one basis. A basis vector is
// left out if less than `independence` of its squared length is new to those before it.
DenseEigenpairs ritz_pairs(const Eigen::MatrixXcd& stiffness, const Eigen::MatrixXcd& mass,
                           double independence);

}  // namespace figureground::eigen
