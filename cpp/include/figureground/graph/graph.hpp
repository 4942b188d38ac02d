// The measurement matrix M = C∘e^{iΘ} of Maire's eq. 14, in compressed rows.
#pragma once

#include <complex>
#include <cstdint>
#include <span>

#include "figureground/core/buffer.hpp"

namespace figureground {

using Node = std::int32_t;

// Row p is entries [starts[p], starts[p + 1]). The matrix is Hermitian: a weight's modulus is the
// confidence, and its angle is how far p lies in front of the neighbour.
template <class Real>
struct GraphView {
  std::span<const Index> starts;
  std::span<const Node> neighbours;
  std::span<const std::complex<Real>> weights;

  [[nodiscard]] Index nodes() const { return std::ssize(starts) - 1; }
};

template <class Real>
struct Graph {
  Buffer<Index> starts;
  Buffer<Node> neighbours;
  Buffer<std::complex<Real>> weights;

  [[nodiscard]] GraphView<Real> view() const { return {starts, neighbours, weights}; }
};

}  // namespace figureground
