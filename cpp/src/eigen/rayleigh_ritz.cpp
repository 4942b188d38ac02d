#include "eigen/rayleigh_ritz.hpp"

namespace figureground::eigen {
namespace {

template <class Real>
using RealMatrix = Eigen::Matrix<Real, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

constexpr Index kStrip = 48;  // nodes whose rows stay in the first-level cache together

// Adds xᵀa and xᵀm to two real Gram matrices, in tiles that stay in registers. With `lower`, tiles
// above the diagonal are skipped. Eigen's product would spend as long on packing such thin factors.
template <class Real>
void add_grams(const Real* x, const Real* a, const Real* m, Index nodes, Index width, bool lower,
               Real* gram_a, Real* gram_m, Index stride) {
  constexpr Index kLanes = 32 / sizeof(Real);
  using Lanes = Eigen::Array<Real, kLanes, 1>;
  for (Index i = 0; i < width; i += 4) {
    for (Index j = 0; j < (lower ? i + 4 : width); j += kLanes) {
      std::array<Lanes, 4> sum_a;
      std::array<Lanes, 4> sum_m;
      for (Index k = 0; k < 4; ++k) sum_a[k] = sum_m[k] = Lanes::Zero();
      for (Index p = 0; p < nodes * width; p += width) {
        const Lanes from_a = Lanes::Map(a + p + j);
        const Lanes from_m = Lanes::Map(m + p + j);
        for (Index k = 0; k < 4; ++k) {
          sum_a[k] += x[p + i + k] * from_a;
          sum_m[k] += x[p + i + k] * from_m;
        }
      }
      for (Index k = 0; k < 4; ++k) {
        Lanes::Map(gram_a + (i + k) * stride + j) += sum_a[k];
        Lanes::Map(gram_m + (i + k) * stride + j) += sum_m[k];
      }
    }
  }
}

// A Hermitian matrix from the lower half of the Gram matrix of real and imaginary parts.
Eigen::MatrixXcd to_hermitian(const RealMatrix<double>& parts) {
  Eigen::MatrixXcd gram(parts.rows() / 2, parts.rows() / 2);
  for (Index i = 0; i < gram.rows(); ++i) {
    for (Index j = 0; j <= i; ++j) {
      const auto z = parts.block<2, 2>(2 * i, 2 * j);
      gram(i, j) = {z(0, 0) + z(1, 1), i == j ? 0 : z(0, 1) - z(1, 0)};
      gram(j, i) = std::conj(gram(i, j));
    }
  }
  return gram;
}

// S* L S and S* D S, for S the blocks side by side.
template <class Real>
std::array<Eigen::MatrixXcd, 2> grams(const Laplacian<Real>& matrix, std::span<Block<Real>> blocks,
                                      Workers& workers) {
  const Index width = 2 * blocks[0].cols();
  const Index size = width * std::ssize(blocks);
  const Index nodes = matrix.nodes();
  const Index chunk = kStrip * std::clamp<Index>(nodes / kStrip / 16, 4, 64);
  const auto reals = [](const Block<Real>& block, Index p) {
    return reinterpret_cast<const Real*>(block.row(p));
  };

  // Chunks go in rounds, so that the memory for their sums does not grow with the graph.
  RealMatrix<double> total = RealMatrix<double>::Zero(2 * size, size);
  std::vector<RealMatrix<Real>> parts(32);
  for (Index first = 0; first < nodes; first += chunk * std::ssize(parts)) {
    const Index count = std::min(nodes - first, chunk * std::ssize(parts));
    workers.for_chunks(count, chunk, [&](Index begin, Index end) {
      RealMatrix<Real>& sum = parts[begin / chunk];
      sum.setZero(2 * size, size);
      const Block<Real> stiff({kStrip, width / 2});
      const Block<Real> heavy({kStrip, width / 2});
      for (Index strip = first + begin; strip < first + end; strip += kStrip) {
        const Index rows = std::min(kStrip, first + end - strip);
        for (Index j = 0; j < std::ssize(blocks); ++j) {
          for_panels<Real>(width / 2, [&](auto panel) {
            for (Index i = 0; i < rows; ++i) {
              panel.at(stiff, i) = matrix.apply(panel, blocks[j], strip + i);
              panel.at(heavy, i) = matrix.mass[strip + i] * panel.at(blocks[j], strip + i);
            }
          });
          for (Index i = j; i < std::ssize(blocks); ++i) {
            add_grams(reals(blocks[i], strip), reals(stiff, 0), reals(heavy, 0), rows, width,
                      i == j, &sum(i * width, j * width), &sum(size + i * width, j * width), size);
          }
        }
      }
    });
    for (Index i = 0; i < Workers::chunks(count, chunk); ++i) {
      total += parts[i].template cast<double>();
    }
  }
  return {to_hermitian(total.topRows(size)), to_hermitian(total.bottomRows(size))};
}

// The real matrix that multiplies rows of real and imaginary parts as `factor` does complex rows.
template <class Real>
RealMatrix<Real> as_real(const Eigen::MatrixXcd& factor, Index columns) {
  RealMatrix<Real> result = RealMatrix<Real>::Zero(2 * factor.rows(), 2 * columns);
  for (Index i = 0; i < factor.rows(); ++i) {
    for (Index j = 0; j < std::min(columns, factor.cols()); ++j) {
      const std::complex<Real> z(factor(i, j));
      result.template block<2, 2>(2 * i, 2 * j) << z.real(), z.imag(), -z.imag(), z.real();
    }
  }
  return result;
}

}  // namespace

template <class Real>
Eigen::VectorXd rayleigh_ritz(const Laplacian<Real>& matrix, std::span<Block<Real>> blocks,
                              Workers& workers) {
  const Index columns = blocks[0].cols();
  const auto [stiffness, mass] = grams(matrix, blocks, workers);
  const DenseEigenpairs ritz = ritz_pairs(stiffness, mass, sizeof(Real) == 4 ? 1e-3 : 1e-7);

  const RealMatrix<Real> mix = as_real<Real>(ritz.vectors, columns);
  const Index width = 2 * columns;
  workers.for_chunks(matrix.nodes(), 512, [&](Index begin, Index end) {
    const auto rows = [&](const Block<Real>& block) {
      return RealMatrix<Real>::Map(reinterpret_cast<Real*>(block.row(begin)), end - begin, width);
    };
    RealMatrix<Real> sum = RealMatrix<Real>::Zero(end - begin, width);
    for (Index i = std::ssize(blocks) - 1; i >= 0; --i) {
      if (i == 0 && blocks.size() > 1) rows(blocks.back()) = sum;
      sum.noalias() += rows(blocks[i]) * mix.middleRows(i * width, width);
    }
    rows(blocks[0]) = sum;
  });
  return ritz.values.head(std::min(columns, ritz.values.size()));
}

template Eigen::VectorXd rayleigh_ritz(const Laplacian<float>&, std::span<Block<float>>, Workers&);
template Eigen::VectorXd rayleigh_ritz(const Laplacian<double>&, std::span<Block<double>>,
                                       Workers&);

}  // namespace figureground::eigen
