// Groups of strongly tied nodes, each of which becomes one node of the next level.
#pragma once

#include "eigen/laplacian.hpp"

namespace figureground::eigen {

// How much of a graph has a phase. It decides what a coarse level's negative weights mean.
enum class Phases {
  kNone,  // the smoothest vector is constant, and must stay so on every level
  kFew,   // as on a photo, where only some weak links have one
  kMost,  // a negative weight is a tie like any other
};

template <class Real>
Phases phases_of(const Laplacian<Real>& finest);

// The median of diagonal / mass: about the highest eigenvalue that a level can represent.
template <class Real>
double typical_frequency(const Laplacian<Real>& matrix);

template <class Real>
struct Aggregates {
  Buffer<Node> of;
  // The smoothest vector within an aggregate: each node's phase relative to the aggregate's root.
  Buffer<std::complex<Real>> phase;
  Node count = 0;
  double cutoff = 0;  // the least |w| / mass of a tie within them
};

// At most half as many aggregates as nodes, on a connected graph.
template <class Real>
Aggregates<Real> aggregate(const Laplacian<Real>& matrix, Phases phases, Workers& workers);

}  // namespace figureground::eigen
