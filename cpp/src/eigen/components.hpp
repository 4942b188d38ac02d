// Splitting a graph into connected pieces that are each cheap to sweep.
#pragma once

#include <vector>

#include "figureground/core/workers.hpp"
#include "figureground/graph/graph.hpp"

namespace figureground::eigen {

struct Components {
  // Each component's nodes, in an order that keeps neighbours close. Nodes with no edge are in
  // none.
  std::vector<std::vector<Node>> members;
  Buffer<Node> position;  // of each node among its component's members
  bool as_given = false;  // the graph is one component and well ordered; the rest is then empty
};

// Also checks that the rows and neighbours are in range.
Components find_components(std::span<const Index> starts, std::span<const Node> neighbours,
                           Workers& workers);

template <class Real>
Graph<Real> subgraph(GraphView<Real> graph, std::span<const Node> members,
                     const Buffer<Node>& position, Workers& workers) {
  Graph<Real> part;
  part.starts.assign(1, 0);
  for (const Node p : members) {
    part.starts.push_back(part.starts.back() + graph.starts[p + 1] - graph.starts[p]);
  }
  part.neighbours.resize(part.starts.back());
  part.weights.resize(part.starts.back());
  workers.for_chunks(std::ssize(members), 4096, [&](Index begin, Index end) {
    for (Index i = begin, out = part.starts[begin]; i < end; ++i) {
      for (Index e = graph.starts[members[i]]; e < graph.starts[members[i] + 1]; ++e, ++out) {
        part.neighbours[out] = position[graph.neighbours[e]];
        part.weights[out] = graph.weights[e];
      }
    }
  });
  return part;
}

}  // namespace figureground::eigen
