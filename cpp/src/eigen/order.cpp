#include "eigen/order.hpp"

#include <cmath>
#include <numbers>
#include <queue>

namespace figureground::eigen {
namespace {

constexpr double kPi = std::numbers::pi;
constexpr Index kChunk = 8192;

// Adds whole turns along the spanning tree of the edges that the embedding satisfies best, so that
// neither an outlier nor a node where z₀ nearly vanishes decides a turn.
template <class Real>
void unwrap(GraphView<Real> graph, const Block<Real>& vectors, Buffer<Real>& angles,
            Workers& workers) {
  struct Step {
    Real agreement;
    Node from;
    Index entry;
    bool operator<(const Step& other) const {
      return std::pair(agreement, entry) < std::pair(other.agreement, other.entry);
    }
  };
  constexpr Real kReached = std::numeric_limits<Real>::infinity();
  Buffer<Real> best_offer(graph.nodes(), -kReached);
  std::priority_queue<Step> frontier;
  const auto reach = [&](Node p) {
    best_offer[p] = kReached;
    for (Index e = graph.starts[p]; e < graph.starts[p + 1]; ++e) {
      const Node q = graph.neighbours[e];
      if (best_offer[q] == kReached) continue;
      const Real agreement = (std::conj(vectors(p, 0)) * graph.weights[e] * vectors(q, 0)).real();
      if (!(agreement > best_offer[q])) continue;
      best_offer[q] = agreement;
      frontier.push({agreement, p, e});
    }
  };
  reach(0);
  for (Index count = 0; !frontier.empty(); ++count) {
    workers.check_every(count);
    const Step step = frontier.top();
    frontier.pop();
    const Node q = graph.neighbours[step.entry];
    if (best_offer[q] == kReached) continue;
    const double expected = angles[step.from] - std::arg(graph.weights[step.entry]);
    angles[q] += 2 * kPi * std::round((expected - angles[q]) / (2 * kPi));
    reach(q);
  }
}

}  // namespace

template <class Real>
Buffer<Real> unwrapped_order(GraphView<Real> graph, const Block<Real>& vectors, Workers& workers) {
  const Index nodes = graph.nodes();
  // The global phase is arbitrary. Measuring from the mean direction keeps most scenes clear of ±π.
  std::complex<Real> centre = 0;
  for (Index p = 0; p < nodes; p += 1 + nodes / 1024) centre += vectors(p, 0);
  centre = centre == Real{0} ? 1 : std::conj(centre) / std::abs(centre);

  Buffer<Real> angles(nodes);
  workers.for_chunks(nodes, kChunk, [&](Index begin, Index end) {
    for (Index p = begin; p < end; ++p) angles[p] = std::arg(vectors(p, 0) * centre);
  });
  auto all = Eigen::Array<Real, Eigen::Dynamic, 1>::Map(angles.data(), nodes);
  if (all.maxCoeff() - all.minCoeff() > kPi) unwrap(graph, vectors, angles, workers);
  all -= static_cast<Real>(all.template cast<double>().mean());
  return angles;
}

template Buffer<float> unwrapped_order(GraphView<float>, const Block<float>&, Workers&);
template Buffer<double> unwrapped_order(GraphView<double>, const Block<double>&, Workers&);

}  // namespace figureground::eigen
