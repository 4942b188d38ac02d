// The matrix pair (L, D) of one level, in a form that is accurate for very smooth vectors.
#pragma once

#include "eigen/block.hpp"
#include "eigen/small_matrices.hpp"
#include "figureground/graph/graph.hpp"

namespace figureground::eigen {

// (L x)_p = row_sum_p · x_p + Σ_q w_pq (x_p − x_q). The wanted eigenvalues are near the rounding
// error of a float times the diagonal, so the usual d·x − Σ w·x would lose them.
template <class Real>
struct Laplacian {
  using Complex = std::complex<Real>;

  GraphView<Real> graph;
  Buffer<Complex> row_sum;
  Buffer<Real> mass;                // D
  Buffer<Real> diagonal;            // of L
  Buffer<std::uint8_t> is_complex;  // on a photo, only the rows with an ordering link are
  Index bandwidth = 0;              // the largest |p − q| of an entry

  [[nodiscard]] Index nodes() const { return graph.nodes(); }

  // One node's row of L x.
  template <int Width>
  [[gnu::flatten]] EIGEN_ALWAYS_INLINE auto apply(Panel<Real, Width> panel, const Block<Real>& x,
                                                  Index p) const {
    using Row = typename Panel<Real, Width>::Row;
    const Row own = panel.at(x, p);
    const auto sum_with = [&](const auto& part) {
      Row sum = part(row_sum[p]) * own;
      for (Index e = graph.starts[p], end = graph.starts[p + 1]; e < end; ++e) {
        sum += part(graph.weights[e]) * (own - panel.at(x, graph.neighbours[e]));
      }
      return sum;
    };
    Row result = sum_with([](Complex z) { return z.real(); });
    if (is_complex[p] != 0) result += panel.times_i(sum_with([](Complex z) { return z.imag(); }));
    return result;
  }

  // Sets `diagonal`, `is_complex` and `bandwidth` from the graph and the row sums.
  void finish(Workers& workers);
};

template <class Real>
Laplacian<Real> make_laplacian(GraphView<Real> graph, Workers& workers);

// ‖D^(−1/2) (L x − λ D x)‖ for each column.
template <class Real>
Eigen::VectorXd residual_norms(const Laplacian<Real>& matrix, const Block<Real>& x,
                               const Eigen::VectorXd& values, Workers& workers);

// All the pairs of a small problem.
template <class Real>
DenseEigenpairs solve_dense(const Laplacian<Real>& matrix);

// The first columns of `vectors` as a block, padded with zeros.
template <class Real>
Block<Real> to_block(const Eigen::MatrixXcd& vectors, Index width);

}  // namespace figureground::eigen
