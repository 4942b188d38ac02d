// (I − N − shift)⁻¹ by an envelope (skyline) factorisation L D L*, for long and narrow graphs.
#pragma once

#include <limits>

#include "eigen/adjacency.hpp"

namespace figureground::eigen {

// How far row p reaches back.
template <class Real>
Index envelope_width(GraphView<Real> graph, Index p) {
  Index first = p;
  for (Index e = graph.starts[p]; e < graph.starts[p + 1]; ++e) {
    first = std::min<Index>(first, graph.neighbours[e]);
  }
  return p - first;
}

class BandedInverse {
 public:
  template <class Real>
  BandedInverse(const SparseAdjacency<Real>& matrix, Workers& workers);

  // False if an eigenvalue lies below `shift`, and there is then no factor.
  bool factor(double shift, Workers& workers);
  [[nodiscard]] double shift() const { return shift_; }

  void solve(Block<double>& x, Workers& workers) const;

 private:
  template <class Entry>
  bool factor_as(double shift, Workers& workers);
  template <class Entry, int Width>
  void substitute(Panel<double, Width> panel, Block<double>& x, Workers& workers) const;

  Packing packing_;
  // Row p is entries [starts_[p], starts_[p + 1]), which end on the diagonal. They are packed as
  // the vectors are. The factor's diagonal holds D⁻¹.
  Buffer<Index> starts_;
  Buffer<double> matrix_;
  Buffer<double> factor_;
  double shift_ = std::numeric_limits<double>::quiet_NaN();
};

}  // namespace figureground::eigen
