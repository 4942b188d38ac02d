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
}

template <class Real>
Laplacian<Real> make_laplacian(GraphView<Real> graph, Workers& workers) {
  const Index nodes = graph.nodes();
  Laplacian<Real> matrix{graph, Buffer<std::complex<Real>>(nodes), Buffer<Real>(nodes), {}, {}};
  workers.for_chunks(nodes, kChunk, [&](Index begin, Index end) {
    for (Index p = begin; p < end; ++p) {
      Real degree = 0;
      std::complex<double> sum = 0;
      for (Index e = graph.starts[p]; e < graph.starts[p + 1]; ++e) {
        const std::complex<Real> weight = graph.weights[e];
        if (weight.imag() == 0 && weight.real() > 0) {
          degree += weight.real();
          continue;
        }
        const std::complex<double> wide = weight;
        const double confidence = std::sqrt(wide.real() * wide.real() + wide.imag() * wide.imag());
        degree += static_cast<Real>(confidence);
        sum += confidence - wide;
      }
      require(degree > 0 && std::isfinite(degree), "weights must be finite and not zero");
      matrix.mass[p] = degree;
      matrix.row_sum[p] = sum;
    }
  });
  matrix.finish(workers);
  return matrix;
}

template <class Real>
Eigen::VectorXd residual_norms(const Laplacian<Real>& matrix, const Block<Real>& x,
                               const Eigen::VectorXd& values, Workers& workers) {
  Eigen::MatrixXd parts = Eigen::MatrixXd::Zero(x.cols(), Workers::chunks(x.rows(), kChunk));
  workers.for_chunks(x.rows(), kChunk, [&](Index begin, Index end) {
    for (Panel<Real, kColumnStep> panel{0}; panel.first < x.cols(); panel.first += kColumnStep) {
      const auto lambda = panel.spread(values);
      for (Index p = begin; p < end; ++p) {
        const auto residual = matrix.apply(panel, x, p);
        const Real mass = matrix.mass[p];
        panel.collect((residual - mass * lambda * panel.at(x, p)).square() / mass,
                      &parts(0, begin / kChunk));
      }
    }
  });
  return parts.rowwise().sum().cwiseSqrt();
}

template <class Real>
DenseEigenpairs solve_dense(const Laplacian<Real>& matrix) {
  const Index nodes = matrix.nodes();
  Eigen::MatrixXcd dense = Eigen::MatrixXcd::Zero(nodes, nodes);
  for (Index p = 0; p < nodes; ++p) {
    for (Index e = matrix.graph.starts[p]; e < matrix.graph.starts[p + 1]; ++e) {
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

template <class Real>
Block<Real> to_block(const Eigen::MatrixXcd& vectors, Index width) {
  Block<Real> block({vectors.rows(), width}, 1, 0);
  for (Index p = 0; p < vectors.rows(); ++p) {
    for (Index k = 0; k < std::min(width, vectors.cols()); ++k) block(p, k) = vectors(p, k);
  }
  return block;
}

#define FIGUREGROUND_INSTANTIATE(Real)                                                \
  template struct Laplacian<Real>;                                                    \
  template Laplacian<Real> make_laplacian(GraphView<Real>, Workers&);                 \
  template Eigen::VectorXd residual_norms(const Laplacian<Real>&, const Block<Real>&, \
                                          const Eigen::VectorXd&, Workers&);          \
  template DenseEigenpairs solve_dense(const Laplacian<Real>&);                       \
  template Block<Real> to_block(const Eigen::MatrixXcd&, Index);
FIGUREGROUND_INSTANTIATE(float)
FIGUREGROUND_INSTANTIATE(double)

}  // namespace figureground::eigen
