// What every solver returns.
#pragma once

#include "eigen/block.hpp"

namespace figureground::eigen {

template <class Real>
struct Solution {
  Eigen::VectorXd values;     // ascending
  Eigen::VectorXd residuals;  // ‖D^(−1/2) (L z − λ D z)‖
  Block<Real> vectors;        // z*Dz = 1; further vectors are padding
  Packing packing;
  double first_vector_error = 0;  // an estimate of its norm under D

  [[nodiscard]] std::complex<Real> entry(Index node, Index k) const {
    return packing.real() ? std::complex<Real>(lanes(vectors)(node, k)) : vectors(node, k);
  }
};

constexpr double kNegligibleShare = 1e-3;

// The size below which an eigenvalue's error is no longer measured against itself, if the highest
// one that is sought is `top`.
inline double negligible_value(double top, double tolerance, double rounding = 1e-14) {
  return std::max(kNegligibleShare * top, rounding / tolerance);
}

}  // namespace figureground::eigen
