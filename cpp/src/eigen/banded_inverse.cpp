#include "eigen/banded_inverse.hpp"

namespace figureground::eigen {

template <class Real>
BandedInverse::BandedInverse(const SparseAdjacency<Real>& matrix, Workers& workers)
    : packing_(matrix.packing), starts_(matrix.nodes() + 1, 0) {
  const GraphView<Real> graph = matrix.graph();
  const Index lanes = packing_.lanes_per_vector;
  for (Index p = 0; p < graph.nodes(); ++p)
    starts_[p + 1] = starts_[p] + envelope_width(graph, p) + 1;
  matrix_.resize(starts_.back() * lanes);
  factor_.resize(matrix_.size());
  workers.for_rows(graph.nodes(), 8, [&](Index p) {
    std::fill(matrix_.begin() + starts_[p] * lanes, matrix_.begin() + starts_[p + 1] * lanes, 0);
    const Index diagonal = starts_[p + 1] - 1;
    matrix_[diagonal * lanes] = 1;
    for (Index e = graph.starts[p]; e < graph.starts[p + 1]; ++e) {
      if (graph.neighbours[e] > p) continue;
      double* entry = &matrix_[(diagonal - p + graph.neighbours[e]) * lanes];
      entry[0] -= matrix.entry(p, e).real();
      if (!packing_.real()) entry[1] -= matrix.entry(p, e).imag();
    }
  });
}

template BandedInverse::BandedInverse(const SparseAdjacency<float>&, Workers&);
template BandedInverse::BandedInverse(const SparseAdjacency<double>&, Workers&);

bool BandedInverse::factor(double shift, Workers& workers) {
  const bool definite = packing_.real() ? factor_as<double>(shift, workers)
                                        : factor_as<std::complex<double>>(shift, workers);
  shift_ = definite ? shift : std::numeric_limits<double>::quiet_NaN();
  return definite;
}

template <class Entry>
bool BandedInverse::factor_as(double shift, Workers& workers) {
  using Row = Eigen::VectorX<Entry>;
  const auto* matrix = reinterpret_cast<const Entry*>(matrix_.data());
  auto* factor = reinterpret_cast<Entry*>(factor_.data());
  for (Index p = 0; p + 1 < std::ssize(starts_); ++p) {
    workers.check_every(p);
    const Index width = starts_[p + 1] - starts_[p] - 1;
    Entry* row = factor + starts_[p];  // of L D first, then of L
    const auto diagonal_of = [&](Index i) { return factor + starts_[p - width + i + 1] - 1; };
    for (Index i = 0; i < width; ++i) {
      const Index shared = std::min(i, diagonal_of(i) - factor - starts_[p - width + i]);
      row[i] = matrix[starts_[p] + i] -
               Row::Map(diagonal_of(i) - shared, shared).dot(Row::Map(row + i - shared, shared));
    }
    double pivot = std::real(matrix[starts_[p] + width]) - shift;
    for (Index i = 0; i < width; ++i) {
      const double inverse = std::real(*diagonal_of(i));
      pivot -= std::norm(row[i]) * inverse;
      row[i] *= inverse;
    }
    if (!(pivot > 0)) return false;
    row[width] = 1 / pivot;
  }
  return true;
}

template <class Entry, int Width>
[[gnu::flatten]] void BandedInverse::substitute(Panel<double, Width> panel, Block<double>& x,
                                                Workers& workers) const {
  using Row = typename Panel<double, Width>::Row;
  constexpr bool kComplex = !std::is_same_v<Entry, double>;
  const auto* factor = reinterpret_cast<const Entry*>(factor_.data());
  const Index nodes = x.rows();
  for (Index p = 0; p < nodes; ++p) {
    workers.check_every(p);
    Row sum = panel.at(x, p);
    Row turned = Row::Zero();
    const Index diagonal = starts_[p + 1] - 1;
    for (Index e = starts_[p]; e < diagonal; ++e) {
      sum -= std::real(factor[e]) * panel.at(x, p + e - diagonal);
      if constexpr (kComplex) turned -= factor[e].imag() * panel.at(x, p + e - diagonal);
    }
    if constexpr (kComplex) sum += panel.times_i(turned);
    panel.at(x, p) = sum;
  }
  // Backwards, each row is scaled by D⁻¹ just before the first later row is taken from it.
  for (Index p = nodes - 1, scaled = nodes; p >= 0; --p) {
    workers.check_every(p);
    const Index diagonal = starts_[p + 1] - 1;
    while (scaled > p + starts_[p] - diagonal) {
      --scaled;
      panel.at(x, scaled) *= std::real(factor[starts_[scaled + 1] - 1]);
    }
    const Row own = panel.at(x, p);
    const Row turned = kComplex ? panel.times_i(own) : own;
    for (Index e = starts_[p]; e < diagonal; ++e) {
      auto earlier = panel.at(x, p + e - diagonal);
      if constexpr (kComplex) {
        earlier = earlier - factor[e].real() * own + factor[e].imag() * turned;
      } else {
        earlier -= factor[e] * own;
      }
    }
  }
}

void BandedInverse::solve(Block<double>& x, Workers& workers) const {
  constexpr Index kWide = 2 * kColumnStep;
  // The vectors are independent, so the threads share them out.
  workers.for_chunks(x.cols(), kWide, [&](Index first, Index last) {
    const auto run = [&](auto panel) {
      if (packing_.real()) return substitute<double>(panel, x, workers);
      substitute<std::complex<double>>(panel, x, workers);
    };
    if (last - first == kWide) return run(Panel<double, kWide>{first});
    run(Panel<double, kColumnStep>{first});
  });
}

}  // namespace figureground::eigen
