// Blocks of complex vectors, stored node by node so that one pass over a matrix serves them all.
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

inline Index padded_width(Index vectors) {
  return Workers::chunks(vectors, kColumnStep) * kColumnStep;
}

// `Width` neighbouring columns of a block, few enough that one node's share stays in registers.
template <class Real, int Width>
struct Panel {
  using Row = Eigen::Array<Real, 2 * Width, 1>;  // real and imaginary parts in turn
  Index first;

  [[nodiscard]] auto at(const Block<Real>& block, Index node) const {
    return Row::Map(reinterpret_cast<Real*>(block.data + node * block.cols() + first));
  }

  // Each of this panel's values, once for the real part and once for the imaginary part.
  [[nodiscard]] Row spread(const Eigen::VectorXd& values) const {
    Row row;
    for (int i = 0; i < 2 * Width; ++i) row[i] = static_cast<Real>(values[first + i / 2]);
    return row;
  }

  // The reverse: adds both parts of each column into its total.
  void collect(const Row& row, double* totals) const {
    for (int i = 0; i < 2 * Width; ++i) totals[first + i / 2] += row[i];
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
  for (; first + kWide <= width; first += kWide) body(Panel<Real, kWide>{first});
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
