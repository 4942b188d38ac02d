// The coarse problem that a prolongator induces.
#pragma once

#include <optional>

#include "eigen/prolongator.hpp"

namespace figureground::eigen {

template <class Real>
struct CoarseProblem {
  Graph<Real> storage;
  Laplacian<Real> matrix;  // P* L P, with the mass lumped onto the diagonal
  Index reach = 0;         // the largest distance between two fine nodes that share a coarse one
};

// Nothing if it would have more than `most_entries`.
template <class Real>
std::optional<CoarseProblem<Real>> galerkin_product(const Laplacian<Real>& fine,
                                                    const Prolongator<Real>& prolongator,
                                                    Index most_entries, Workers& workers);

}  // namespace figureground::eigen
