// A search for eigenvectors that a converged block has missed.
#pragma once

#include <random>

#include "eigen/multigrid.hpp"

namespace figureground::eigen {

// Noise of about equal weight at every node, in the columns of `x` from `first` on.
template <class Real>
void fill_with_noise(const Laplacian<Real>& matrix, Block<Real>& x, Index first,
                     std::minstd_rand& noise, Workers& workers);

// L x − λ D x, for each column and its value.
template <class Real>
Block<Real> residuals(const Laplacian<Real>& matrix, const Block<Real>& x,
                      const Eigen::VectorXd& values, Workers& workers);

// Residuals cannot show an eigenvector that the coarse levels never held, but a random vector has a
// share of it. This takes a few, orthogonal to `x`, downhill until they pass `bar` or level off.
// They come back in a block of the shape of `x`, whose other columns are zero.
template <class Real>
Block<Real> probe_beyond(const Multigrid<Real>& grid, const Block<Real>& x, double bar,
                         std::minstd_rand& noise, Workers& workers);

}  // namespace figureground::eigen
