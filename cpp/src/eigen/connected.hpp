// The embedding of one connected graph, by the solver that suits it.
#pragma once

#include "eigen/solution.hpp"
#include "figureground/eigen/embedding.hpp"

namespace figureground::eigen {

inline void require_valid(const EmbeddingOptions& options) {
  require(options.vectors >= 1 && options.vectors <= 1024, "vectors must be from 1 to 1024");
  require(options.tolerance > 0, "the tolerance must be positive");
  require(options.max_iterations >= 1, "max_iterations must be positive");
}

template <class Real>
struct ConnectedEmbedding {
  Solution<Real> solution;
  Buffer<Real> order;
};

template <class Real>
ConnectedEmbedding<Real> embed_connected(GraphView<Real> graph, EmbeddingOptions options,
                                         Workers& workers);

// With a column for each vector, as the public interface has them.
template <class Real>
Eigenpairs<Real> unpacked(Solution<Real> solution, Workers& workers);

}  // namespace figureground::eigen
