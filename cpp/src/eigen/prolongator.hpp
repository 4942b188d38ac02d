// Smoothed aggregation (Vaněk, Mandel and Brezina): how a level is interpolated from the next.
#pragma once

#include <array>

#include "eigen/aggregation.hpp"

namespace figureground::eigen {

// The prolongator P. Keeping a fixed few entries per row limits the fill of the coarse matrix,
// and gives the transfer loops a constant length.
template <class Real>
struct Prolongator {
  static constexpr int kEntries = 4;
  struct Row {
    std::array<Node, kEntries> coarse;
    std::array<std::complex<Real>, kEntries> weights;  // zero in unused places
  };

  Buffer<Row> rows;
  Index coarse_nodes = 0;
};

// Each node takes its own aggregate's value.
template <class Real>
Prolongator<Real> tentative_prolongator(const Aggregates<Real>& groups);

// The tentative one after a Jacobi step: (I − ω diag(L)⁻¹ L) P.
template <class Real>
Prolongator<Real> smoothed_prolongator(const Laplacian<Real>& matrix,
                                       const Aggregates<Real>& groups, Workers& workers);

}  // namespace figureground::eigen
