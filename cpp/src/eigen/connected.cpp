#include "eigen/connected.hpp"

#include <sstream>

#include "eigen/banded_inverse.hpp"
#include "eigen/block_algebra.hpp"
#include "eigen/normalised_pairs.hpp"
#include "eigen/order.hpp"
#include "eigen/solvers.hpp"

namespace figureground::eigen {
namespace {

// A polynomial needs a degree of about the graph's length, and multigrid costs as much as a degree
// of some hundreds.
constexpr double kShortGraph = 70;
constexpr double kNarrowEnvelope = 48;      // entries of a row, root mean square
constexpr double kLoosestTolerance = 0.02;  // estimates of larger errors are not to be trusted

// About how many steps lead across the graph: its nodes are in breadth-first or a like order, so
// an edge spans about one step's worth of them.
template <class Real>
double length_of(GraphView<Real> graph) {
  const Index nodes = graph.nodes();
  double spanned = 0;
  double edges = 0;
  for (Index p = 0; p < nodes; p += 1 + nodes / 2048) {
    for (Index e = graph.starts[p]; e < graph.starts[p + 1]; ++e, ++edges) {
      spanned += std::abs(graph.neighbours[e] - p);
    }
  }
  return nodes * edges / std::max(spanned, 1.0);
}

// Whether a factor would have few entries. Each row of it reaches back to its earliest neighbour.
template <class Real>
bool is_narrow(GraphView<Real> graph) {
  double work = 0;
  for (Index p = 0; p < graph.nodes(); ++p) {
    const double width = envelope_width(graph, p);
    work += width * width;
    if (work > kNarrowEnvelope * kNarrowEnvelope * graph.nodes()) return false;
  }
  return true;
}

template <class Real>
Solution<Real> solve_small(const Laplacian<Real>& matrix, Index count, Workers& workers) {
  const SparseAdjacency<Real> adjacency(matrix.graph, matrix.packing, workers);
  Eigen::MatrixXcd dense = Eigen::MatrixXcd::Identity(matrix.nodes(), matrix.nodes());
  for (Index p = 0; p < matrix.nodes(); ++p) {
    for (Index e = matrix.graph.starts[p]; e < matrix.graph.starts[p + 1]; ++e) {
      dense(p, matrix.graph.neighbours[e]) -= adjacency.entry(p, e);
    }
  }
  Block<double> y = to_block<double>(hermitian_eigenpairs(dense).vectors.leftCols(count),
                                     matrix.packing.columns_for(count), matrix.packing);
  Block<double> scratch(y.shape);
  return to_solution<Real>(adjacency, y, to_ritz_vectors(adjacency, y, scratch, workers), count,
                           workers);
}

template <class Real>
Solution<Real> solve(const Laplacian<Real>& matrix, const EmbeddingOptions& options,
                     Workers& workers) {
  const auto adjacency = [&] {
    return SparseAdjacency<Real>(matrix.graph, matrix.packing, workers);
  };
  const bool small = matrix.nodes() <= most_dense_nodes(options.vectors);
  if (options.solver == Solver::kSpectra && !(small && has_spectra())) {
    return solve_spectra(adjacency(), options, workers);
  }
  if (small) return solve_small(matrix, options.vectors, workers);

  const auto chebyshev = [&](Handover handover) {
    return solve_chebyshev<Real>(adjacency(), options, handover, workers);
  };
  std::optional<Solution<Real>> solution;
  const double length = length_of(matrix.graph);
  if (length < kShortGraph) solution = chebyshev(Handover::kAllowed);
  if (!solution && is_narrow(matrix.graph))
    return solve_banded(adjacency(), options, length, workers);
  if (!solution) solution = solve_multilevel(matrix, options, workers);
  if (!solution) solution = chebyshev(Handover::kForbidden);
  if (!solution) throw std::logic_error("no method took the graph");
  return *std::move(solution);
}

}  // namespace

void give_up(const char* solver, int iterations, double error, double tolerance) {
  std::ostringstream message;
  message << "the " << solver << " solver reached an estimated error of " << error << " after "
          << iterations << " iterations, expected at most tol = " << tolerance;
  throw NotConverged(message.str());
}

template <class Real>
ConnectedEmbedding<Real> embed_connected(GraphView<Real> graph, EmbeddingOptions options,
                                         Workers& workers) {
  options.vectors = std::min(options.vectors, graph.nodes());
  options.tolerance = std::min(options.tolerance, kLoosestTolerance);
  const Laplacian<Real> matrix = make_laplacian(graph, workers);
  Solution<Real> solution = solve(matrix, options, workers);
  Buffer<Real> order = unwrapped_order(matrix, solution, workers);
  return {std::move(solution), std::move(order)};
}

template <class Real>
Eigenpairs<Real> unpacked(Solution<Real> solution, Workers& workers) {
  const Index count = solution.values.size();
  Eigenpairs<Real> pairs{{solution.values.begin(), solution.values.end()},
                         {solution.residuals.begin(), solution.residuals.end()},
                         {}};
  if (!solution.packing.real()) {
    pairs.vectors = std::move(solution.vectors);
    return pairs;
  }
  pairs.vectors = Block<Real>({solution.vectors.rows(), count});
  workers.for_rows(pairs.vectors.rows(), count, [&](Index p) {
    for (Index k = 0; k < count; ++k) pairs.vectors(p, k) = solution.entry(p, k);
  });
  return pairs;
}

#define FIGUREGROUND_INSTANTIATE(Real)                                                            \
  template ConnectedEmbedding<Real> embed_connected(GraphView<Real>, EmbeddingOptions, Workers&); \
  template Eigenpairs<Real> unpacked(Solution<Real>, Workers&);
FIGUREGROUND_INSTANTIATE(float)
FIGUREGROUND_INSTANTIATE(double)

}  // namespace figureground::eigen
