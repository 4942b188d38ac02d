#include "figureground/eigen/embedding.hpp"

#include <tuple>

#include "eigen/block_algebra.hpp"
#include "eigen/components.hpp"
#include "eigen/connected.hpp"

namespace figureground {
namespace {

constexpr Index kLargeComponent = 4096;  // nodes

template <class Real>
using Parts = std::vector<eigen::ConnectedEmbedding<Real>>;

// For each component, which of its vectors go into which columns.
using Placements = std::vector<std::vector<std::pair<Index, Index>>>;

// The spectrum of a disconnected graph is the union of its components' spectra.
template <class Real>
Placements place_lowest(const Parts<Real>& parts, Index wanted, Eigenpairs<Real>& pairs) {
  std::vector<std::tuple<double, Index, Index>> ranked;  // value, component, vector
  for (Index i = 0; i < std::ssize(parts); ++i) {
    const auto& values = parts[i].solution.values;
    for (Index k = 0; k < values.size(); ++k) ranked.emplace_back(values[k], i, k);
  }
  std::ranges::sort(ranked);
  ranked.resize(std::min(wanted, std::ssize(ranked)));
  Placements placements(parts.size());
  for (const auto& [value, part, k] : ranked) {
    placements[part].emplace_back(k, std::ssize(pairs.values));
    pairs.values.push_back(value);
    pairs.residuals.push_back(parts[part].solution.residuals[k]);
  }
  return placements;
}

// A component holds its low values to a share of its own highest, which is too loose if the whole
// graph's highest is far lower. This is how many vectors each should seek again, or 0.
template <class Real>
std::vector<Index> doubtful_counts(const Parts<Real>& parts, const EmbeddingOptions& options) {
  std::vector<Index> counts(parts.size(), 0);
  if (parts.size() < 2 || options.per_component || options.solver == Solver::kSpectra)
    return counts;
  Eigenpairs<Real> lowest;
  place_lowest(parts, options.vectors, lowest);
  const double top = lowest.values.back();
  for (Index i = 0; i < std::ssize(parts); ++i) {
    const Eigen::VectorXd& values = parts[i].solution.values;
    const double own_top = values[values.size() - 1];
    const double negligible = eigen::kNegligibleShare * own_top;
    const double allowed = options.tolerance * eigen::negligible_value(top, options.tolerance);
    const auto doubtful = values.array() > allowed && values.array() < negligible;
    if (own_top <= 2 * top || !doubtful.any()) continue;
    counts[i] = (values.array() <= top + options.tolerance * negligible).count();
  }
  return counts;
}

// Components do not overlap, so one column can hold a vector of each.
template <class Real>
Placements place_side_by_side(const Parts<Real>& parts, Eigenpairs<Real>& pairs) {
  const auto& largest = std::ranges::max_element(parts, {}, [](const auto& part) {
                          return part.order.size();
                        })->solution;
  pairs.values.assign(largest.values.begin(), largest.values.end());
  pairs.residuals.assign(largest.residuals.begin(), largest.residuals.end());
  pairs.component_values = Grid<double>({std::ssize(parts), largest.values.size()}, 1, 0);
  Placements placements(parts.size());
  for (Index i = 0; i < std::ssize(parts); ++i) {
    for (Index k = 0; k < parts[i].solution.values.size(); ++k) {
      placements[i].emplace_back(k, k);
      pairs.component_values(i, k) = parts[i].solution.values[k];
    }
  }
  return placements;
}

template <class Real>
Embedding<Real> combine(const Parts<Real>& parts, const eigen::Components& components, Index nodes,
                        const EmbeddingOptions& options, Workers& workers) {
  Embedding<Real> whole{{}, Buffer<Real>(nodes, 0)};
  Eigenpairs<Real>& pairs = whole.pairs;
  const bool apart = options.per_component && parts.size() > 1;
  const Placements placements =
      apart ? place_side_by_side(parts, pairs) : place_lowest(parts, options.vectors, pairs);
  pairs.vectors =
      eigen::zeros<Real>({nodes, std::max<Index>(std::ssize(pairs.values), 1)}, workers);
  if (apart) pairs.components.assign(nodes, 0);
  for (Index i = 0; i < std::ssize(parts); ++i) {
    const auto& members = components.members[i];
    workers.for_rows(std::ssize(members), 1, [&](Index p) {
      whole.order[members[p]] = parts[i].order[p];
      if (apart) pairs.components[members[p]] = static_cast<Node>(i);
      for (const auto& [from, to] : placements[i]) {
        pairs.vectors(members[p], to) = parts[i].solution.entry(p, from);
      }
    });
  }
  return whole;
}

}  // namespace

template <class Real>
Embedding<Real> angular_embedding(GraphView<Real> graph, const EmbeddingOptions& options,
                                  Workers& workers) {
  eigen::require_valid(options);
  require(graph.weights.size() == graph.neighbours.size(), "each neighbour needs one weight");
  const eigen::Components components =
      eigen::find_components(graph.starts, graph.neighbours, workers);
  if (components.as_given) {
    auto [solution, order] = eigen::embed_connected(graph, options, workers);
    return {eigen::unpacked(std::move(solution), workers), std::move(order)};
  }

  Parts<Real> parts(components.members.size());
  const auto embed_all = [&](const std::vector<Index>& counts) {
    const auto embed = [&](Index i) {
      if (counts[i] == 0) return;
      EmbeddingOptions own = options;
      own.vectors = counts[i];
      const auto part = eigen::subgraph(graph, components.members[i], components.position, workers);
      parts[i] = eigen::embed_connected(part.view(), own, workers);
    };
    // Small components share the threads out among them; large ones use them all in turn.
    const auto large = [&](Index i) {
      return parts.size() == 1 || std::ssize(components.members[i]) > kLargeComponent;
    };
    workers.for_each(std::ssize(parts), [&](Index i) {
      if (!large(i)) embed(i);
    });
    for (Index i = 0; i < std::ssize(parts); ++i) {
      if (large(i)) embed(i);
    }
  };
  embed_all(std::vector<Index>(parts.size(), options.vectors));
  embed_all(doubtful_counts(parts, options));
  return combine(parts, components, graph.nodes(), options, workers);
}

template Embedding<float> angular_embedding(GraphView<float>, const EmbeddingOptions&, Workers&);
template Embedding<double> angular_embedding(GraphView<double>, const EmbeddingOptions&, Workers&);

}  // namespace figureground
