// Blocks of vectors, stored node by node so that one pass over a matrix serves them all.
#pragma once

#include <Eigen/Core>
#include <complex>

#include "figureground/core/grid.hpp"
#include "figureground/core/workers.hpp"

namespace figureground::eigen {

// A row per node. The number of columns is a multiple of kColumnStep.
template <class Real>
using Block = Grid<std::complex<Real>>;

constexpr Index kColumnStep = 4;  // four complex floats fill an AVX2 register

// How vectors lie in a block's lanes, the reals of a row. A complex vector takes two. A real graph
// has real vectors, so each column holds two of them, for half the work.
struct Packing {
  Index lanes_per_vector = 2;

  [[nodiscard]] bool real() const { return lanes_per_vector == 1; }
  [[nodiscard]] Index vectors_in(Index columns) const { return 2 * columns / lanes_per_vector; }
  [[nodiscard]] Index columns_for(Index vectors) const {
    return Workers::chunks(vectors * lanes_per_vector, 2 * kColumnStep) * kColumnStep;
  }
  [[nodiscard]] Index padded(Index vectors) const { return vectors_in(columns_for(vectors)); }

  // Each vector's value in each of its lanes; and the reverse, each vector's sum over its lanes.
  [[nodiscard]] Eigen::VectorXd to_lanes(const Eigen::VectorXd& values) const {
    return values.transpose().replicate(lanes_per_vector, 1).reshaped();
  }
  [[nodiscard]] Eigen::VectorXd sum_lanes(const Eigen::VectorXd& lanes) const {
    return lanes.reshaped(lanes_per_vector, lanes.size() / lanes_per_vector).colwise().sum();
  }
};

template <class Real>
using RealMatrix = Eigen::Matrix<Real, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

// A complex number is two reals, which are const if it is.
template <class Real>
Real* reals(std::complex<Real>* numbers) {
  return reinterpret_cast<Real*>(numbers);
}
template <class Real>
const Real* reals(const std::complex<Real>* numbers) {
  return reinterpret_cast<const Real*>(numbers);
}

// Some rows of a block, or all of them, with a column for each lane.
auto lanes(auto& block, Index begin, Index end) {
  auto* first = reals(block.row(begin));
  return RealMatrix<std::remove_cvref_t<decltype(*first)>>::Map(first, end - begin,
                                                                2 * block.cols());
}
auto lanes(auto& block) { return lanes(block, 0, block.rows()); }

// `Width` neighbouring columns of a block, few enough that one node's share stays in registers.
template <class Real, int Width>
struct Panel {
  using Row = Eigen::Array<Real, 2 * Width, 1>;  // real and imaginary parts in turn
  Index first;

  [[nodiscard]] auto at(auto& block, Index node) const {
    return Row::Map(reals(&block[node * block.cols() + first]));
  }

  // This panel's share of a value for each lane.
  [[nodiscard]] Row share_of(const Eigen::VectorXd& lane_values) const {
    return lane_values.segment<2 * Width>(2 * first).template cast<Real>();
  }

  // The reverse: adds each lane into its total.
  void collect(const Row& row, double* totals) const {
    for (int i = 0; i < 2 * Width; ++i) totals[2 * first + i] += row[i];
  }

  EIGEN_ALWAYS_INLINE static Row times_i(const Row& row) {
    using Complex = std::complex<Real>;
    using Columns = Eigen::Array<Complex, Width, 1>;
    Row turned;
    Columns::Map(reinterpret_cast<Complex*>(turned.data())) =
        Columns::Map(reinterpret_cast<const Complex*>(row.data())) * Complex(0, 1);
    return turned;
  }
};

// Calls body(panel) for panels that together cover `width` columns.
template <class Real, class Body>
void for_panels(Index width, const Body& body) {
  constexpr int kWide = sizeof(Real) == 4 ? 20 : 12;
  constexpr int kMiddle = sizeof(Real) == 4 ? 12 : 8;
  Index first = 0;
  // Each panel is a pass over the graph, so two middle ones beat a wide one and a narrow one.
  for (; first + kWide <= width && width - first != 2 * kMiddle; first += kWide)
    body(Panel<Real, kWide>{first});
  for (; first + kMiddle <= width; first += kMiddle) body(Panel<Real, kMiddle>{first});
  for (; first < width; first += kColumnStep) body(Panel<Real, kColumnStep>{first});
}

// Cuts the nodes into bands at least `reach` long. Bands of one parity then never touch, so they
// can be updated in place at the same time, with the same result for any number of threads.
class Bands {
 public:
  Bands() = default;
  Bands(Index nodes, Index reach) : nodes_(nodes), count_(nodes / std::max<Index>(reach, 256)) {
    count_ = count_ >= 4 ? count_ / 4 * 4 : 1;  // an even number of each parity shares out well
    count_ = std::min(count_, std::max<Index>(16, nodes / 32768 * 4));
  }

  [[nodiscard]] Index count() const { return count_; }

  // Calls body(band, begin, end) for the bands of one parity, then for those of the other.
  template <class Body>
  void run(Index first_parity, Workers& workers, const Body& body) const {
    for (const Index parity : {first_parity, 1 - first_parity}) {
      workers.for_each((count_ + 1 - parity) / 2, [&](Index i) {
        const Index band = 2 * i + parity;
        body(band, nodes_ * band / count_, nodes_ * (band + 1) / count_);
      });
    }
  }

 private:
  Index nodes_ = 0;
  Index count_ = 1;
};

}  // namespace figureground::eigen
