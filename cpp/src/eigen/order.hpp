// The figure/ground order: the angle of the first eigenvector.
#pragma once

#include "eigen/block.hpp"
#include "figureground/graph/graph.hpp"

namespace figureground::eigen {

// ∠z₀ on a connected graph, with no jumps of 2π between neighbours, and with zero mean.
template <class Real>
Buffer<Real> unwrapped_order(GraphView<Real> graph, const Block<Real>& vectors, Workers& workers);

}  // namespace figureground::eigen
