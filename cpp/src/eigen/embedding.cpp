#include "figureground/eigen/embedding.hpp"

#include <tuple>

#include "eigen/components.hpp"
#include "eigen/order.hpp"
#include "eigen/solvers.hpp"

namespace figureground {
namespace {

template <class Real>
Embedding<Real> embed_connected(GraphView<Real> graph, EmbeddingOptions options, Workers& workers) {
  options.vectors = std::min(options.vectors, graph.nodes());
  const auto matrix = eigen::make_laplacian(graph, workers);
  Eigenpairs<Real> pairs = options.solver == Solver::kSpectra
                               ? eigen::solve_spectra(matrix, options, workers)
                               : eigen::solve_multilevel(matrix, options, workers);
  const bool level = std::ranges::all_of(matrix.row_sum, [](auto sum) { return sum == Real{0}; });
  Buffer<Real> order = level ? Buffer<Real>(graph.nodes(), 0)
                             : eigen::unwrapped_order(graph, pairs.vectors, workers);
  return {std::move(pairs), std::move(order)};
}

// The spectrum of a disconnected graph is the union of its components' spectra.
template <class Real>
Embedding<Real> combine(const std::vector<Embedding<Real>>& parts,
                        const eigen::Components& components, Index nodes, Index wanted,
                        Workers& workers) {
  std::vector<std::tuple<double, Index, Index>> ranked;  // value, component, column
  for (Index i = 0; i < std::ssize(parts); ++i) {
    const auto& values = parts[i].pairs.values;
    for (Index k = 0; k < std::ssize(values); ++k) ranked.emplace_back(values[k], i, k);
  }
  std::ranges::sort(ranked);
  ranked.resize(std::min(wanted, std::ssize(ranked)));

  Embedding<Real> whole{
      {{}, {}, eigen::Block<Real>({nodes, std::max<Index>(std::ssize(ranked), 1)})},
      Buffer<Real>(nodes, 0)};
  auto& vectors = whole.pairs.vectors;
  workers.for_rows(nodes, vectors.cols(),
                   [&](Index p) { std::fill_n(vectors.row(p), vectors.cols(), 0); });
  std::vector<std::vector<std::pair<Index, Index>>> columns(parts.size());  // in part, in whole
  for (const auto& [value, part, column] : ranked) {
    columns[part].emplace_back(column, std::ssize(whole.pairs.values));
    whole.pairs.values.push_back(value);
    whole.pairs.residuals.push_back(parts[part].pairs.residuals[column]);
  }
  for (Index i = 0; i < std::ssize(parts); ++i) {
    const auto& members = components.members[i];
    workers.for_rows(std::ssize(members), 1, [&](Index p) {
      whole.order[members[p]] = parts[i].order[p];
      for (const auto& [from, to] : columns[i])
        vectors(members[p], to) = parts[i].pairs.vectors(p, from);
    });
  }
  return whole;
}

}  // namespace

template <class Real>
Embedding<Real> angular_embedding(GraphView<Real> graph, const EmbeddingOptions& options,
                                  Workers& workers) {
  require(options.vectors >= 1 && options.vectors <= 1024, "vectors must be from 1 to 1024");
  require(options.tolerance > 0, "the tolerance must be positive");
  require(graph.weights.size() == graph.neighbours.size(), "each neighbour needs one weight");
  const eigen::Components components =
      eigen::find_components(graph.starts, graph.neighbours, workers);
  if (components.as_given) return embed_connected(graph, options, workers);

  std::vector<Embedding<Real>> parts(components.members.size());
  const auto embed = [&](Index i) {
    const auto part = eigen::subgraph(graph, components.members[i], components.position, workers);
    parts[i] = embed_connected(part.view(), options, workers);
  };
  // Small components share the threads out among them; large ones use them all in turn.
  const auto large = [&](Index i) { return components.members[i].size() > 4096; };
  workers.for_each(std::ssize(parts), [&](Index i) {
    if (!large(i)) embed(i);
  });
  for (Index i = 0; i < std::ssize(parts); ++i) {
    if (large(i)) embed(i);
  }
  return combine(parts, components, graph.nodes(), options.vectors, workers);
}

template Embedding<float> angular_embedding(GraphView<float>, const EmbeddingOptions&, Workers&);
template Embedding<double> angular_embedding(GraphView<double>, const EmbeddingOptions&, Workers&);

}  // namespace figureground
