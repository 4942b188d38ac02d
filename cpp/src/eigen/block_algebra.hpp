// Dense products with blocks. They work on lanes, so the same real kernels serve both packings.
#pragma once

#include <random>

#include "eigen/block.hpp"

namespace figureground::eigen {

// out += left · right, where `right` and `out` have rows of `lanes`. Entry (i, k) of `left` is at
// i · row_step + k · depth_step. Eigen's product would first copy `left`, which takes about as long
// as multiplying it by something so thin.
template <class Real>
void add_thin_product(const Real* left, Index row_step, Index depth_step, Index rows, Index depth,
                      const Real* right, Real* out, Index lanes);

// x* y for the vectors, given xᵀ y for their lanes.
Eigen::MatrixXcd inner_products(const RealMatrix<double>& of_lanes, Packing packing);

// The matrix that does to lanes what `factor` does to vectors, cut or padded to `columns`.
RealMatrix<double> lane_factor(const Eigen::MatrixXcd& factor, Index columns, Packing packing);

// x* y, or x* diag(weights) y.
template <class Real>
Eigen::MatrixXcd gram(const Block<Real>& x, const Block<Real>& y, Packing packing, Workers& workers,
                      std::span<const Real> weights = {});

// x ← x · factor
template <class Real>
void multiply(Block<Real>& x, const Eigen::MatrixXcd& factor, Packing packing, Workers& workers);

// Uniform in ±½, in the vectors from `first` on.
template <class Real>
void fill_with_noise(Block<Real>& x, Index first, Packing packing, std::minstd_rand& seeds,
                     Workers& workers);

// The first columns of `vectors` as a block, padded with zeros.
template <class Real>
Block<Real> to_block(const Eigen::MatrixXcd& vectors, Index columns, Packing packing);

template <class Real>
Block<Real> zeros(Shape shape, Workers& workers) {
  Block<Real> block(shape);
  workers.for_chunks(block.size(), 32768, [&](Index begin, Index end) {
    std::fill(block.row(0) + begin, block.row(0) + end, 0);
  });
  return block;
}

// A copy in another precision, cut or padded with zeros to `columns`.
template <class To, class From>
Block<To> copy_as(const Block<From>& x, Index columns, Workers& workers) {
  Block<To> copy({x.rows(), columns});
  const Index shared = 2 * std::min(columns, x.cols());
  workers.for_chunks(x.rows(), 1024, [&](Index begin, Index end) {
    auto rows = lanes(copy, begin, end);
    rows.leftCols(shared) = lanes(x, begin, end).leftCols(shared).template cast<To>();
    rows.rightCols(2 * columns - shared).setZero();
  });
  return copy;
}

}  // namespace figureground::eigen
