// A search for eigenvectors that a converged block has missed.
#pragma once

#include <random>

#include "eigen/multigrid.hpp"

namespace figureground::eigen {

// Noise of about equal weight under D at every node, in the vectors of `x` from `first` on.
template <class Real>
void fill_with_even_noise(const Laplacian<Real>& matrix, Block<Real>& x, Index first,
                          std::minstd_rand& seeds, Workers& workers);

// Residuals cannot show an eigenvector that the coarser levels never held, but a random vector has
// a share of it. This takes a few, orthogonal to `x`, downhill until they pass `bar` or level off.
// They come back only if they passed it.
template <class Real>
std::optional<Block<Real>> probe_beyond(const Multigrid<Real>& grid, Index level,
                                        const Block<Real>& x, double bar, std::minstd_rand& seeds,
                                        Workers& workers);

}  // namespace figureground::eigen
