#include "eigen/laplacian.hpp"

#include <cmath>

namespace figureground::eigen {
namespace {

constexpr Index kChunk = 4096;

}  // namespace

template <class Real>
void Laplacian<Real>::finish(Workers& workers) {
  diagonal.resize(nodes());
  is_complex.resize(nodes());
  std::vector<Index> reaches(Workers::chunks(nodes(), kChunk));
  workers.for_chunks(nodes(), kChunk, [&](Index begin, Index end) {
    Index reach = 0;
    for (Index p = begin; p < end; ++p) {
      Real sum = row_sum[p].real();
      bool turned = row_sum[p].imag() != 0;
      for (Index e = graph.starts[p]; e < graph.starts[p + 1]; ++e) {
        const Index distance = std::abs(graph.neighbours[e] - p);
        sum += distance == 0 ? 0 : graph.weights[e].real();
        turned |= graph.weights[e].imag() != 0;
        reach = std::max(reach, distance);
      }
      diagonal[p] = sum;
      is_complex[p] = turned ? 1 : 0;
    }
    reaches[begin / kChunk] = reach;
  });
  bandwidth = std::ranges::max(reaches);
  packing = {std::ranges::find(is_complex, 1) == is_complex.end() ? 1 : 2};
}

template <class Real>
Laplacian<Real> make_laplacian(GraphView<Real> graph, Workers& workers) {
  const Index nodes = graph.nodes();
  Laplacian<Real> matrix{graph, Buffer<std::complex<Real>>(nodes), Buffer<Real>(nodes), {}, {}, 0,
                         {}};
  workers.for_chunks(nodes, kChunk, [&](Index begin, Index end) {
    for (Index p = begin; p < end; ++p) {
      double degree = 0;
      std::complex<double> sum = 0;
      for (Index e = graph.starts[p]; e < graph.starts[p + 1]; ++e) {
        const std::complex<Real> weight = graph.weights[e];
        if (weight.imag() == 0 && weight.real() > 0) {
          degree += weight.real();
          continue;
        }
        const double confidence = modulus(weight);
        degree += confidence;
        sum += confidence - std::complex<double>(weight);
      }
      matrix.mass[p] = static_cast<Real>(degree);
      require(std::isnormal(matrix.mass[p]), "weights must be finite and not zero");
      matrix.row_sum[p] = sum;
    }
  });
  matrix.finish(workers);
  return matrix;
}

template <class Real>
Block<Real> residuals(const Laplacian<Real>& matrix, const Block<Real>& x,
                      const Eigen::VectorXd& values, Workers& workers) {
  Block<Real> result(x.shape);
  const Eigen::VectorXd lane_values = matrix.packing.to_lanes(values);
  workers.for_chunks(x.rows(), kChunk / 2, [&](Index begin, Index end) {
    for_panels<Real>(x.cols(), [&](auto panel) {
      const auto lambda = panel.share_of(lane_values);
      for (Index p = begin; p < end; ++p) {
        panel.at(result, p) = matrix.apply(panel, x, p) - matrix.mass[p] * lambda * panel.at(x, p);
      }
    });
  });
  return result;
}

template <class Real>
DenseEigenpairs solve_dense(const Laplacian<Real>& matrix) {
  const Index nodes = matrix.nodes();
  Eigen::MatrixXcd dense = Eigen::MatrixXcd::Zero(nodes, nodes);
  for (Index p = 0; p < nodes; ++p) {
    for (Index e = matrix.graph.starts[p]; e < matrix.graph.starts[p + 1]; ++e) {
      if (matrix.graph.neighbours[e] == p) continue;
      const std::complex<double> half = std::complex<double>(matrix.graph.weights[e]) / 2.0;
      dense(p, matrix.graph.neighbours[e]) -= half;
      dense(matrix.graph.neighbours[e], p) -= std::conj(half);
    }
  }
  Eigen::VectorXd scale(nodes);
  for (Index p = 0; p < nodes; ++p) {
    dense(p, p) += matrix.row_sum[p].real() - dense.row(p).sum().real();
    scale[p] = 1 / std::sqrt(static_cast<double>(matrix.mass[p]));
  }
  DenseEigenpairs pairs = hermitian_eigenpairs(scale.asDiagonal() * dense * scale.asDiagonal());
  pairs.vectors = scale.asDiagonal() * pairs.vectors;
  return pairs;
}

#define FIGUREGROUND_INSTANTIATE(Real)                                       \
  template struct Laplacian<Real>;                                           \
  template Laplacian<Real> make_laplacian(GraphView<Real>, Workers&);        \
  template Block<Real> residuals(const Laplacian<Real>&, const Block<Real>&, \
                                 const Eigen::VectorXd&, Workers&);          \
  template DenseEigenpairs solve_dense(const Laplacian<Real>&);
FIGUREGROUND_INSTANTIATE(float)
FIGUREGROUND_INSTANTIATE(double)

}  // namespace figureground::eigen
