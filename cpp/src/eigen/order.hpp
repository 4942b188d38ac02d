// The figure/ground order: the angle of the first eigenvector.
#pragma once

#include "eigen/laplacian.hpp"
#include "eigen/solution.hpp"

namespace figureground::eigen {

// ∠z₀ on a connected graph, with no jumps of 2π between neighbours, and with zero mean. If z₀
// fades so far that its angle cannot be trusted, the angles are solved for at unit modulus.
template <class Real>
Buffer<Real> unwrapped_order(const Laplacian<Real>& matrix, const Solution<Real>& solution,
                             Workers& workers);

}  // namespace figureground::eigen
