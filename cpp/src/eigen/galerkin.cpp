#include "eigen/galerkin.hpp"

#include <atomic>
#include <cmath>
#include <numeric>

#include "eigen/sparse_sum.hpp"

namespace figureground::eigen {
namespace {

// P*, with each row's fine nodes ascending.
template <class Real>
Graph<Real> adjoint(const Prolongator<Real>& prolongator, Workers& workers) {
  const auto for_entries = [&](const auto& visit) {
    for (Index p = 0; p < std::ssize(prolongator.rows); ++p) {
      workers.check_every(p);
      const auto& row = prolongator.rows[p];
      for (int i = 0; i < Prolongator<Real>::kEntries; ++i) {
        if (row.weights[i] != Real{0}) visit(p, row.coarse[i], row.weights[i]);
      }
    }
  };
  Graph<Real> result;
  result.starts.assign(prolongator.coarse_nodes + 2, 0);
  for_entries([&](Index, Node coarse, auto) { ++result.starts[coarse + 2]; });
  std::partial_sum(result.starts.begin(), result.starts.end(), result.starts.begin());
  result.neighbours.resize(result.starts.back());
  result.weights.resize(result.starts.back());
  for_entries([&](Index p, Node coarse, std::complex<Real> weight) {
    const Index e = result.starts[coarse + 1]++;
    result.neighbours[e] = static_cast<Node>(p);
    result.weights[e] = std::conj(weight);
  });
  result.starts.pop_back();
  return result;
}

// L·P·1, from which the coarse row sums follow without the cancellation of summing coarse rows.
template <class Real>
Buffer<std::complex<Real>> image_of_constant(const Laplacian<Real>& fine,
                                             const Prolongator<Real>& prolongator,
                                             Workers& workers) {
  Buffer<std::complex<Real>> ones(fine.nodes());
  Buffer<std::complex<Real>> result(fine.nodes());
  workers.for_chunks(fine.nodes(), 8192, [&](Index begin, Index end) {
    for (Index p = begin; p < end; ++p) {
      const auto& weights = prolongator.rows[p].weights;
      ones[p] = std::accumulate(weights.begin(), weights.end(), std::complex<Real>{});
    }
  });
  workers.for_chunks(fine.nodes(), 4096, [&](Index begin, Index end) {
    for (Index p = begin; p < end; ++p) {
      std::complex<Real> sum = fine.row_sum[p] * ones[p];
      for (Index e = fine.graph.starts[p]; e < fine.graph.starts[p + 1]; ++e) {
        sum += fine.graph.weights[e] * (ones[p] - ones[fine.graph.neighbours[e]]);
      }
      result[p] = sum;
    }
  });
  return result;
}

// Joins pieces whose `starts` hold the length of each row.
template <class Real>
Graph<Real> concatenate(const std::vector<Graph<Real>>& pieces, Workers& workers) {
  Graph<Real> whole;
  whole.starts.assign(1, 0);
  std::vector<Index> offsets;
  for (const auto& piece : pieces) {
    offsets.push_back(whole.starts.back());
    for (const Index length : piece.starts) whole.starts.push_back(whole.starts.back() + length);
  }
  whole.neighbours.resize(whole.starts.back());
  whole.weights.resize(whole.starts.back());
  workers.for_each(std::ssize(pieces), [&](Index i) {
    std::ranges::copy(pieces[i].neighbours, whole.neighbours.begin() + offsets[i]);
    std::ranges::copy(pieces[i].weights, whole.weights.begin() + offsets[i]);
  });
  return whole;
}

}  // namespace

template <class Real>
std::optional<CoarseProblem<Real>> galerkin_product(const Laplacian<Real>& fine,
                                                    const Prolongator<Real>& prolongator,
                                                    Index most_entries, Workers& workers) {
  using Complex = std::complex<Real>;
  const Index nodes = prolongator.coarse_nodes;
  const Index chunk = std::clamp<Index>(nodes / 32, 8, 512);
  Graph<Real> restrictor;
  Buffer<Complex> constant;
  workers.for_each(2, [&](Index task) {
    if (task == 0) restrictor = adjoint(prolongator, workers);
    if (task == 1) constant = image_of_constant(fine, prolongator, workers);
  });

  CoarseProblem<Real> coarse;
  coarse.matrix.row_sum.resize(nodes);
  coarse.matrix.mass.resize(nodes);
  std::vector<Graph<Real>> pieces(Workers::chunks(nodes, chunk));
  std::vector<std::array<SparseSum<Real>, 2>> scratch(workers.threads());
  std::atomic<Index> entries_made = 0;
  workers.for_chunks(nodes, chunk, [&](Index begin, Index end) {
    if (entries_made > most_entries) return;
    SparseSum<Real>& left = scratch[workers.slot()][0];     // a row of P* L
    SparseSum<Real>& product = scratch[workers.slot()][1];  // that row times P
    left.reserve(fine.nodes());
    product.reserve(nodes);
    Graph<Real> piece;
    piece.neighbours.reserve(32 * chunk);
    piece.weights.reserve(32 * chunk);
    for (Index row = begin; row < end; ++row) {
      Complex row_sum = 0;
      Real mass = 0;
      left.accumulate([&](const auto& add) {
        for (Index r = restrictor.starts[row]; r < restrictor.starts[row + 1]; ++r) {
          const Node p = restrictor.neighbours[r];
          const Complex share = restrictor.weights[r];
          row_sum += share * constant[p];
          mass +=
              std::sqrt(share.real() * share.real() + share.imag() * share.imag()) * fine.mass[p];
          add(p, -share * fine.diagonal[p]);
          for (Index e = fine.graph.starts[p], last = fine.graph.starts[p + 1]; e < last; ++e) {
            const Node q = fine.graph.neighbours[e];
            if (q != p) add(q, share * fine.graph.weights[e]);
          }
        }
      });
      product.accumulate([&](const auto& add) {
        left.drain([&](Node q, Complex value) {
          const auto& entries = prolongator.rows[q];
          for (int i = 0; i < Prolongator<Real>::kEntries; ++i) {
            add(entries.coarse[i], value * entries.weights[i]);
          }
        });
      });
      const Index before = std::ssize(piece.neighbours);
      product.drain([&](Node column, Complex weight) {
        if (column == row) return;
        piece.neighbours.push_back(column);
        piece.weights.push_back(weight);
      });
      piece.starts.push_back(std::ssize(piece.neighbours) - before);
      coarse.matrix.row_sum[row] = row_sum;
      coarse.matrix.mass[row] = mass > 0 ? mass : fine.mass[0];  // truncation can empty a column
    }
    entries_made += std::ssize(piece.neighbours);
    pieces[begin / chunk] = std::move(piece);
  });
  if (entries_made > most_entries) return std::nullopt;

  for (Index row = 0; row < nodes; ++row) {
    const Index first = restrictor.starts[row];
    const Index last = restrictor.starts[row + 1] - 1;
    if (last < first) continue;
    coarse.reach =
        std::max<Index>(coarse.reach, restrictor.neighbours[last] - restrictor.neighbours[first]);
  }
  coarse.storage = concatenate(pieces, workers);
  coarse.matrix.graph = coarse.storage.view();
  coarse.matrix.finish(workers);
  return coarse;
}

template std::optional<CoarseProblem<float>> galerkin_product(const Laplacian<float>&,
                                                              const Prolongator<float>&, Index,
                                                              Workers&);
template std::optional<CoarseProblem<double>> galerkin_product(const Laplacian<double>&,
                                                               const Prolongator<double>&, Index,
                                                               Workers&);

}  // namespace figureground::eigen
