#include "eigen/block_algebra.hpp"

#include <array>

namespace figureground::eigen {
namespace {

constexpr Index kChunk = 96;         // rows that stay in cache through a product
constexpr Index kMostPartials = 64;  // so that their memory does not grow with the graph

// out(i, ·) += Σ_k left(i, k) · right(k, ·) on `Lanes` lanes, a few rows at a time, in registers.
template <int Lanes, class Real, class Left>
[[gnu::flatten]] void add_thin_panel(const Left& left, Index rows, Index depth, const Real* right,
                                     Real* out, Index lanes) {
  using Row = Eigen::Array<Real, Lanes, 1>;
  constexpr int kRows = Lanes * sizeof(Real) >= 128 ? 3 : 6;  // twelve AVX2 registers at most
  for (Index first = 0; first < rows; first += kRows) {
    std::array<Row, kRows> sums;
    std::array<Index, kRows> row{};
    for (int i = 0; i < kRows; ++i) {
      sums[i].setZero();
      row[i] = std::min(first + i, rows - 1);
    }
    for (Index k = 0; k < depth; ++k) {
      for (int i = 0; i < kRows; ++i) sums[i] += left(row[i], k) * Row::Map(right + k * lanes);
    }
    for (int i = 0; i < kRows; ++i) {
      if (first + i < rows) Row::Map(out + (first + i) * lanes) += sums[i];
    }
  }
}

}  // namespace

template <class Real>
void add_thin_product(const Real* left, Index row_step, Index depth_step, Index rows, Index depth,
                      const Real* right, Real* out, Index lanes) {
  constexpr int kWide = 128 / sizeof(Real);
  constexpr int kNarrow = 2 * kColumnStep;
  const auto entry = [=](Index i, Index k) { return left[i * row_step + k * depth_step]; };
  Index first = 0;
  for (; first + kWide <= lanes; first += kWide) {
    add_thin_panel<kWide>(entry, rows, depth, right + first, out + first, lanes);
  }
  for (; first < lanes; first += kNarrow) {
    add_thin_panel<kNarrow>(entry, rows, depth, right + first, out + first, lanes);
  }
}

Eigen::MatrixXcd inner_products(const RealMatrix<double>& of_lanes, Packing packing) {
  if (packing.real()) return of_lanes.cast<std::complex<double>>();
  Eigen::MatrixXcd products(of_lanes.rows() / 2, of_lanes.cols() / 2);
  for (Index i = 0; i < products.rows(); ++i) {
    for (Index j = 0; j < products.cols(); ++j) {
      const auto z = of_lanes.block<2, 2>(2 * i, 2 * j);
      products(i, j) = {z(0, 0) + z(1, 1), z(0, 1) - z(1, 0)};
    }
  }
  return products;
}

RealMatrix<double> lane_factor(const Eigen::MatrixXcd& factor, Index columns, Packing packing) {
  RealMatrix<double> result =
      RealMatrix<double>::Zero(packing.lanes_per_vector * factor.rows(), 2 * columns);
  for (Index i = 0; i < factor.rows(); ++i) {
    for (Index j = 0; j < std::min(packing.vectors_in(columns), factor.cols()); ++j) {
      const std::complex<double> z = factor(i, j);
      if (packing.real()) {
        result(i, j) = z.real();
      } else {
        result.block<2, 2>(2 * i, 2 * j) << z.real(), z.imag(), -z.imag(), z.real();
      }
    }
  }
  return result;
}

template <class Real>
Eigen::MatrixXcd gram(const Block<Real>& x, const Block<Real>& y, Packing packing, Workers& workers,
                      std::span<const Real> weights) {
  const Index share = kChunk * Workers::chunks(x.rows(), kChunk * kMostPartials);
  const RealMatrix<double> zero = RealMatrix<double>::Zero(2 * x.cols(), 2 * y.cols());
  std::vector<RealMatrix<double>> partials(Workers::chunks(x.rows(), share), zero);
  workers.for_chunks(x.rows(), share, [&](Index first, Index last) {
    RealMatrix<Real> weighted;
    RealMatrix<Real> product;
    for (Index begin = first; begin < last; begin += kChunk) {
      const Index end = std::min(begin + kChunk, last);
      const Real* right = lanes(y, begin, end).data();
      if (!weights.empty()) {
        weighted = Eigen::VectorX<Real>::Map(&weights[begin], end - begin).asDiagonal() *
                   lanes(y, begin, end);
        right = weighted.data();
      }
      product.setZero(zero.rows(), zero.cols());
      add_thin_product(lanes(x, begin, end).data(), 1, zero.rows(), zero.rows(), end - begin, right,
                       product.data(), zero.cols());
      partials[first / share] += product.template cast<double>();
    }
  });
  RealMatrix<double> total = zero;
  for (const auto& partial : partials) total += partial;
  return inner_products(total, packing);
}

template <class Real>
void multiply(Block<Real>& x, const Eigen::MatrixXcd& factor, Packing packing, Workers& workers) {
  const RealMatrix<Real> mix = lane_factor(factor, x.cols(), packing).template cast<Real>();
  workers.for_chunks(x.rows(), kChunk, [&](Index begin, Index end) {
    auto rows = lanes(x, begin, end);
    RealMatrix<Real> product = RealMatrix<Real>::Zero(rows.rows(), rows.cols());
    add_thin_product(rows.data(), rows.cols(), 1, rows.rows(), rows.cols(), mix.data(),
                     product.data(), rows.cols());
    rows = product;
  });
}

template <class Real>
void fill_with_noise(Block<Real>& x, Index first, Packing packing, std::minstd_rand& seeds,
                     Workers& workers) {
  const std::uint64_t seed = seeds();
  const Index width = 2 * x.cols();
  workers.for_chunks(x.rows(), 1024, [&](Index begin, Index end) {
    auto rows = lanes(x);
    for (Index p = begin; p < end; ++p) {
      for (Index lane = first * packing.lanes_per_vector; lane < width; ++lane) {
        // SplitMix64, which gives any element of its sequence without those before it.
        std::uint64_t bits = ((seed << 32) + p * width + lane) * 0x9e3779b97f4a7c15;
        bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
        bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
        rows(p, lane) = static_cast<Real>(static_cast<std::int32_t>(bits >> 32)) * Real{0x1p-32};
      }
    }
  });
}

template <class Real>
Block<Real> to_block(const Eigen::MatrixXcd& vectors, Index columns, Packing packing) {
  Block<Real> block({vectors.rows(), columns}, 1, 0);
  auto parts = lanes(block);
  for (Index p = 0; p < vectors.rows(); ++p) {
    for (Index k = 0; k < std::min(packing.vectors_in(columns), vectors.cols()); ++k) {
      if (packing.real()) {
        parts(p, k) = vectors(p, k).real();
      } else {
        block(p, k) = vectors(p, k);
      }
    }
  }
  return block;
}

#define FIGUREGROUND_INSTANTIATE(Real)                                                        \
  template void add_thin_product(const Real*, Index, Index, Index, Index, const Real*, Real*, \
                                 Index);                                                      \
  template Eigen::MatrixXcd gram(const Block<Real>&, const Block<Real>&, Packing, Workers&,   \
                                 std::span<const Real>);                                      \
  template void multiply(Block<Real>&, const Eigen::MatrixXcd&, Packing, Workers&);           \
  template void fill_with_noise(Block<Real>&, Index, Packing, std::minstd_rand&, Workers&);   \
  template Block<Real> to_block(const Eigen::MatrixXcd&, Index, Packing);
FIGUREGROUND_INSTANTIATE(float)
FIGUREGROUND_INSTANTIATE(double)

}  // namespace figureground::eigen
