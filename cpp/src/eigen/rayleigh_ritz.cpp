#include "eigen/rayleigh_ritz.hpp"

#include "eigen/block_algebra.hpp"

namespace figureground::eigen {
namespace {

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
      Block<Real> lx({kStrip, width / 2});
      Block<Real> dx({kStrip, width / 2});
      for (Index strip = first + begin; strip < first + end; strip += kStrip) {
        const Index rows = std::min(kStrip, first + end - strip);
        for (Index j = 0; j < std::ssize(blocks); ++j) {
          for_panels<Real>(width / 2, [&](auto panel) {
            for (Index i = 0; i < rows; ++i) {
              panel.at(lx, i) = matrix.apply(panel, blocks[j], strip + i);
              panel.at(dx, i) = matrix.mass[strip + i] * panel.at(blocks[j], strip + i);
            }
          });
          for (Index i = j; i < std::ssize(blocks); ++i) {
            add_grams(reals(blocks[i], strip), reals(lx, 0), reals(dx, 0), rows, width, i == j,
                      &sum(i * width, j * width), &sum(size + i * width, j * width), size);
          }
        }
      }
    });
    for (Index i = 0; i < Workers::chunks(count, chunk); ++i) {
      total += parts[i].template cast<double>();
    }
  }
  const auto hermitian = [&](const RealMatrix<double>& lower) {
    return inner_products(lower.selfadjointView<Eigen::Lower>(), matrix.packing);
  };
  return {hermitian(total.topRows(size)), hermitian(total.bottomRows(size))};
}

}  // namespace

template <class Real>
Eigen::VectorXd rayleigh_ritz(const Laplacian<Real>& matrix, std::span<Block<Real>> blocks,
                              Workers& workers) {
  const Index columns = blocks[0].cols();
  const auto [stiffness, mass] = grams(matrix, blocks, workers);
  const DenseEigenpairs ritz = ritz_pairs(stiffness, mass, kIndependence<Real>);

  const RealMatrix<Real> mix =
      lane_factor(ritz.vectors, columns, matrix.packing).template cast<Real>();
  const Index width = 2 * columns;
  workers.for_chunks(matrix.nodes(), 2 * kStrip, [&](Index begin, Index end) {
    const auto rows = [&](Block<Real>& block) { return lanes(block, begin, end); };
    RealMatrix<Real> sum = RealMatrix<Real>::Zero(end - begin, width);
    for (Index i = std::ssize(blocks) - 1; i >= 0; --i) {
      if (i == 0 && blocks.size() > 1) rows(blocks.back()) = sum;
      add_thin_product(rows(blocks[i]).data(), width, 1, end - begin, width, &mix(i * width, 0),
                       sum.data(), width);
    }
    rows(blocks[0]) = sum;
  });
  return ritz.values.head(std::min(matrix.packing.vectors_in(columns), ritz.values.size()));
}

template Eigen::VectorXd rayleigh_ritz(const Laplacian<float>&, std::span<Block<float>>, Workers&);
template Eigen::VectorXd rayleigh_ritz(const Laplacian<double>&, std::span<Block<double>>,
                                       Workers&);

}  // namespace figureground::eigen
