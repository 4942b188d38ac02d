// The best eigenvectors within the span of some blocks.
#pragma once

#include "eigen/laplacian.hpp"

namespace figureground::eigen {

// `blocks` have one shape. The first becomes the lowest Ritz vectors, and their values come back;
// if the span is too small, there are fewer values, and the remaining columns are zero.
// The last of several blocks becomes the part of the change that lies outside the first.
template <class Real>
Eigen::VectorXd rayleigh_ritz(const Laplacian<Real>& matrix, std::span<Block<Real>> blocks,
                              Workers& workers);

}  // namespace figureground::eigen
