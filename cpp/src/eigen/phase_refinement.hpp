// Phase synchronisation at unit modulus.
#pragma once

#include "eigen/laplacian.hpp"

namespace figureground::eigen {

// Angles φ that minimise Σ C_pq (1 − cos(φ_p − φ_q − Θ_pq)) on a connected graph. This is the error
// that Angular Embedding relaxes by letting |z| vary. `start` is ∠z₀.
template <class Real>
Eigen::VectorXd refined_phases(GraphView<Real> graph, Eigen::VectorXd start, Workers& workers);

}  // namespace figureground::eigen
