// Smoothed aggregation (Vaněk, Mandel and Brezina): how a level is interpolated from the next.
#pragma once

#include <array>

#include "eigen/laplacian.hpp"

namespace figureground::eigen {

// The prolongator P. Keeping a fixed few entries per row bounds the fill of the coarse matrix on
// any graph, and gives the transfer loops a constant length.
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

// The median of diagonal / mass: about the highest eigenvalue that a level can represent.
template <class Real>
double typical_frequency(const Laplacian<Real>& matrix);

// Whether most nodes' strongest weight has a phase. On a photo only a few weak links have one.
template <class Real>
bool is_phased(const Laplacian<Real>& matrix);

// If the finest level is `phased`, a negative weight is a tie like any other.
template <class Real>
Prolongator<Real> smoothed_aggregation(const Laplacian<Real>& matrix, bool phased,
                                       Workers& workers);

}  // namespace figureground::eigen
