// The matrix pair (L, D) of one level, in a form that is accurate for very smooth vectors.
#pragma once

#include "eigen/block.hpp"
#include "eigen/small_matrices.hpp"
#include "figureground/graph/graph.hpp"

namespace figureground::eigen {

// The least error that an eigenvalue can be held to.
template <class Real>
constexpr double kValueRounding = sizeof(Real) == 4 ? 1e-11 : 1e-14;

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
  Packing packing;

  [[nodiscard]] Index nodes() const { return graph.nodes(); }
  [[nodiscard]] bool has_phases() const {
    return std::ranges::any_of(row_sum, [](Complex sum) { return sum != Real{0}; });
  }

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

  // Sets `diagonal` and the later members from the graph and the row sums.
  void finish(Workers& workers);
};

// |w|, also where its square would underflow or overflow.
template <class Real>
double modulus(std::complex<Real> weight) {
  const std::complex<double> wide = weight;
  if (wide.imag() == 0) return std::abs(wide.real());
  const double square = wide.real() * wide.real() + wide.imag() * wide.imag();
  return std::isnormal(square) ? std::sqrt(square) : std::abs(wide);
}

template <class Real>
Laplacian<Real> make_laplacian(GraphView<Real> graph, Workers& workers);

// L x − λ D x, for each vector and its value.
template <class Real>
Block<Real> residuals(const Laplacian<Real>& matrix, const Block<Real>& x,
                      const Eigen::VectorXd& values, Workers& workers);

// All the pairs of a small problem.
template <class Real>
DenseEigenpairs solve_dense(const Laplacian<Real>& matrix);

}  // namespace figureground::eigen
