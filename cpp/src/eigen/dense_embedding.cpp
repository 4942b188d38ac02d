// A matrix that is given in full, as a kernel is, need not be copied into compressed rows.
#include <atomic>
#include <numeric>

#include "eigen/connected.hpp"
#include "eigen/solvers.hpp"

namespace figureground {
namespace {

constexpr Index kTile = 64;
// An entry this far below both its degrees changes no eigenvalue that a double can hold.
constexpr double kNegligibleEntry = 1e-19;
constexpr double kLeastDenseShare = 0.2;  // of entries that count; compressed rows win below it
constexpr double kExtremeDegree = 1e280;

// The row sums, if the matrix is symmetric, has no negative entry, and needs no rescaling.
std::optional<Eigen::VectorXd> regular_degrees(ConstView<double> weights, double asymmetry,
                                               Workers& workers) {
  const Index nodes = weights.rows();
  Eigen::VectorXd degrees(nodes);
  std::atomic<bool> regular = true;
  const auto all = eigen::RealMatrix<double>::Map(weights.data, nodes, nodes).array();
  workers.for_chunks(nodes, kTile, [&](Index begin, Index end) {
    for (Index p = begin; p < end; ++p) {
      degrees[p] = all.row(p).sum();
      if (!(degrees[p] < kExtremeDegree && degrees[p] > 1 / kExtremeDegree) ||
          all.row(p).minCoeff() < 0) {
        regular = false;
      }
    }
    Eigen::Array<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor> mirrored;
    for (Index first = 0; first < end && regular; first += kTile) {
      const Index count = std::min(kTile, nodes - first);
      const auto tile = all.block(begin, first, end - begin, count);
      mirrored = all.block(first, begin, count, end - begin).transpose();
      if (((tile - mirrored).abs() - asymmetry * tile).maxCoeff() > 1e-300) regular = false;
    }
  });
  return regular ? std::optional(degrees) : std::nullopt;
}

}  // namespace

std::optional<Eigenpairs<double>> spectral_embedding(ConstView<double> weights,
                                                     const EmbeddingOptions& options,
                                                     Workers& workers) {
  eigen::require_valid(options);
  const Index nodes = weights.rows();
  require(weights.is({nodes, nodes}), "the matrix must be square");
  if (nodes <= eigen::most_dense_nodes(options.vectors)) return std::nullopt;
  const auto degrees = regular_degrees(weights, std::min(options.tolerance / 100, 1e-6), workers);
  if (!degrees) return std::nullopt;

  const auto counts = [&](Index p, Index q) {
    return weights(p, q) > kNegligibleEntry * std::min((*degrees)[p], (*degrees)[q]);
  };
  Index sampled = 0;
  Index counted = 0;
  for (Index p = 0; p < nodes; p += 1 + nodes / 32) {
    for (Index q = 0; q < nodes; ++q, ++sampled) counted += counts(p, q) ? 1 : 0;
  }
  if (options.solver != Solver::kSpectra && counted > kLeastDenseShare * sampled) {
    auto solution =
        eigen::solve_chebyshev<double>(eigen::DenseAdjacency(weights, *degrees, workers), options,
                                       eigen::Handover::kAllowed, workers);
    if (solution) return eigen::unpacked(std::move(*solution), workers);
  }

  // The lower triangle decides for both halves, so that the graph is exactly symmetric.
  Graph<double> lower;
  lower.starts.assign(nodes + 1, 0);
  const auto for_entries = [&](const auto& visit) {
    workers.for_rows(nodes, nodes / 2, [&](Index p) {
      for (Index q = 0, e = lower.starts[p]; q <= p; ++q) {
        if (counts(p, q)) visit(p, q, e++);
      }
    });
  };
  Buffer<Index> lengths(nodes, 0);
  for_entries([&](Index p, Index, Index) { ++lengths[p]; });
  std::partial_sum(lengths.begin(), lengths.end(), lower.starts.begin() + 1);
  lower.neighbours.resize(lower.starts.back());
  for_entries([&](Index, Index q, Index e) { lower.neighbours[e] = static_cast<Node>(q); });

  const auto for_both_halves = [&](const auto& visit) {
    for (Node p = 0; p < nodes; ++p) {
      workers.check_every(p);
      for (Index e = lower.starts[p]; e < lower.starts[p + 1]; ++e) {
        const Node q = lower.neighbours[e];
        visit(p, q, weights(p, q));
        if (q != p) visit(q, p, weights(p, q));
      }
    }
  };
  Graph<double> graph;
  graph.starts.assign(nodes + 2, 0);
  for_both_halves([&](Node p, Node, double) { ++graph.starts[p + 2]; });
  std::partial_sum(graph.starts.begin(), graph.starts.end(), graph.starts.begin());
  graph.neighbours.resize(graph.starts.back());
  graph.weights.resize(graph.starts.back());
  for_both_halves([&](Node p, Node q, double weight) {
    const Index e = graph.starts[p + 1]++;
    graph.neighbours[e] = q;
    graph.weights[e] = weight;
  });
  graph.starts.pop_back();
  return angular_embedding(graph.view(), options, workers).pairs;
}

}  // namespace figureground
