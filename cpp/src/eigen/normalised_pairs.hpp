// From vectors y of the normalised problem to a solution.
#pragma once

#include "eigen/adjacency.hpp"
#include "eigen/solution.hpp"

namespace figureground::eigen {

struct RitzValues {
  Eigen::VectorXd values;
  Eigen::VectorXd residuals;
};

// Turns y into the Ritz vectors of its span. If that is too small there are fewer values than
// vectors, and the remaining vectors are zero. `scratch` has the shape of y.
template <class Real>
RitzValues to_ritz_vectors(const Adjacency& matrix, Block<Real>& y, Block<Real>& scratch,
                           Workers& workers);

// z = D^(−1/2) y, for the first `count` of the Ritz vectors y.
template <class Real>
Solution<Real> to_solution(const Adjacency& matrix, Block<double>& y, RitzValues ritz, Index count,
                           Workers& workers);

}  // namespace figureground::eigen
