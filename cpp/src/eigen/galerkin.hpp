// The coarse problem that a prolongator induces.
#pragma once

#include "eigen/aggregation.hpp"

namespace figureground::eigen {

template <class Real>
struct CoarseProblem {
  Graph<Real> storage;
  Laplacian<Real> matrix;  // P* L P, with the mass lumped onto the diagonal
  Index reach = 0;         // the largest distance between two fine nodes that share a coarse one
};

template <class Real>
CoarseProblem<Real> galerkin_product(const Laplacian<Real>& fine,
                                     const Prolongator<Real>& prolongator, Workers& workers);

}  // namespace figureground::eigen
