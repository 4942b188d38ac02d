#include "eigen/multigrid.hpp"

#include <limits>

#include "figureground/eigen/embedding.hpp"

namespace figureground::eigen {
namespace {

// One node's row of b − L x. `lambda` is used only if b is not stored.
template <class Real, int Width, class Row>
EIGEN_ALWAYS_INLINE Row residual(const Laplacian<Real>& matrix, Panel<Real, Width> panel,
                                 RightSide<Real> b, const Row& lambda, const Block<Real>& x,
                                 Index p) {
  const Row product = matrix.apply(panel, x, p);
  if (b.block != nullptr) return panel.at(*b.block, p) - product;
  return matrix.mass[p] * lambda * panel.at(x, p) - product;
}

template <class Real, int Width>
auto spread_values(Panel<Real, Width> panel, RightSide<Real> b) {
  using Row = typename Panel<Real, Width>::Row;
  return b.values != nullptr ? panel.spread(*b.values) : Row(Row::Zero());
}

template <class Real>
Block<Real> zeros(Shape shape, Workers& workers) {
  Block<Real> block(shape);
  workers.for_chunks(block.size(), 32768, [&](Index begin, Index end) {
    std::fill(block.data + begin, block.data + end, 0);
  });
  return block;
}

template <class Real>
auto real_matrix(const Block<Real>& block) {
  using Matrix = Eigen::Matrix<Real, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  return Matrix::Map(reinterpret_cast<Real*>(block.data), block.rows(), 2 * block.cols());
}

}  // namespace

template <class Real>
Multigrid<Real>::Multigrid(const Laplacian<Real>& fine, Index coarsest_nodes, Index width,
                           Workers& workers)
    : workers_(workers) {
  const Laplacian<Real>* matrix = &fine;
  const bool phased = is_phased(fine);
  while (matrix->nodes() > coarsest_nodes) {
    const Index nodes = matrix->nodes();
    Prolongator<Real> prolongator = smoothed_aggregation(*matrix, phased, workers);
    if (prolongator.coarse_nodes == nodes) throw NotConverged("the graph could not be coarsened");
    const auto& next = problems_.emplace_back(galerkin_product(*matrix, prolongator, workers));
    levels_.push_back({matrix, std::move(prolongator), Bands(nodes, matrix->bandwidth),
                       Bands(nodes, next.reach)});
    matrix = &next.matrix;
  }
  levels_.push_back({matrix, {}, {}, {}});

  dense_ = solve_dense(*matrix);
  const double top = matrix->nodes() >= width ? dense_.values[width - 1]
                                              : typical_frequency(this->matrix(coarsest() - 1));
  lowest_frequency_ = std::max<Real>(top / 2, 1e-4 * std::numeric_limits<Real>::epsilon());
  const Eigen::VectorXd gains = dense_.values.cwiseMax(lowest_frequency_).cwiseInverse();
  const Eigen::MatrixXcd inverse = dense_.vectors * gains.asDiagonal() * dense_.vectors.adjoint();
  inverse_.resize(2 * inverse.rows(), inverse.cols());  // the real part above the imaginary one
  inverse_ << inverse.real().cast<Real>(), inverse.imag().cast<Real>();
}

template <class Real>
template <bool kAdd>
void Multigrid<Real>::transfer_up(Index level, const Block<Real>& coarse, Block<Real>& x) const {
  const auto& rows = levels_[level].prolongator.rows;
  workers_.for_chunks(x.rows(), 1024, [&](Index begin, Index end) {
    for_panels<Real>(x.cols(), [&](auto panel) {
      using Row = typename decltype(panel)::Row;
      for (Index p = begin; p < end; ++p) {
        Row real = kAdd ? Row(panel.at(x, p)) : Row(Row::Zero());
        Row imaginary = Row::Zero();
        for (int i = 0; i < Prolongator<Real>::kEntries; ++i) {
          const auto source = panel.at(coarse, rows[p].coarse[i]);
          real += rows[p].weights[i].real() * source;
          imaginary += rows[p].weights[i].imag() * source;
        }
        panel.at(x, p) = real + panel.times_i(imaginary);
      }
    });
  });
}

template <class Real>
Block<Real> Multigrid<Real>::interpolate(Index level, const Block<Real>& coarse,
                                         Index width) const {
  Block<Real> x({matrix(level).nodes(), width});
  transfer_up<false>(level, coarse, x);
  return x;
}

template <class Real>
void Multigrid<Real>::add_interpolated(Index level, const Block<Real>& coarse,
                                       Block<Real>& x) const {
  transfer_up<true>(level, coarse, x);
}

template <class Real>
void Multigrid<Real>::smooth(Index level, RightSide<Real> b, Block<Real>& x, bool backwards) const {
  const Laplacian<Real>& a = matrix(level);
  levels_[level].sweeps.run(backwards ? 1 : 0, workers_, [&](Index, Index begin, Index end) {
    for_panels<Real>(x.cols(), [&](auto panel) {
      const auto lambda = spread_values(panel, b);
      for (Index i = begin; i < end; ++i) {
        workers_.check_every(i);
        const Index p = backwards ? begin + end - 1 - i : i;
        const Real step = 1 / std::max(a.diagonal[p], lowest_frequency_ * a.mass[p]);
        panel.at(x, p) += step * residual(a, panel, b, lambda, x, p);
      }
    });
  });
}

template <class Real>
CoarseCorrection<Real> Multigrid<Real>::correction(Index level, RightSide<Real> b,
                                                   const Block<Real>& x) const {
  const Laplacian<Real>& a = matrix(level);
  const Level& here = levels_[level];
  const Block<Real> restricted = zeros<Real>({here.prolongator.coarse_nodes, x.cols()}, workers_);
  Eigen::MatrixXd norms = Eigen::MatrixXd::Zero(x.cols(), here.transfers.count());
  Eigen::MatrixXd energies = norms;
  here.transfers.run(0, workers_, [&](Index band, Index begin, Index end) {
    for_panels<Real>(x.cols(), [&](auto panel) {
      using Row = typename decltype(panel)::Row;
      const Row lambda = spread_values(panel, b);
      Row norm = Row::Zero();
      Row energy = Row::Zero();
      for (Index p = begin; p < end; ++p) {
        workers_.check_every(p);
        const Row r = residual(a, panel, b, lambda, x, p);
        const Row turned = panel.times_i(r);
        const auto& row = here.prolongator.rows[p];
        for (int i = 0; i < Prolongator<Real>::kEntries; ++i) {
          const std::complex<Real> weight = row.weights[i];
          if (weight == Real{0}) break;
          auto sum = panel.at(restricted, row.coarse[i]);
          sum = sum + weight.real() * r - weight.imag() * turned;
        }
        if (b.values == nullptr) continue;
        norm += (1 / a.mass[p]) * r * r;
        energy += (1 / std::max(a.diagonal[p], lowest_frequency_ * a.mass[p])) * r * r;
      }
      panel.collect(norm, &norms(0, band));
      panel.collect(energy, &energies(0, band));
    });
  });

  CoarseCorrection<Real> result{cycle(level + 1, restricted), norms.rowwise().sum(),
                                energies.rowwise().sum(), Eigen::VectorXd::Zero(x.cols())};
  if (b.values == nullptr) return result;
  Eigen::Array<Real, 1, Eigen::Dynamic> sums = decltype(sums)::Zero(2 * x.cols());
  for (Index p = 0; p < restricted.rows(); ++p) {
    sums += real_matrix(restricted).row(p).array() * real_matrix(result.step).row(p).array();
  }
  for (Index i = 0; i < sums.size(); ++i) result.smooth_energy[i / 2] += sums[i];
  return result;
}

template <class Real>
Block<Real> Multigrid<Real>::cycle(Index level, const Block<Real>& b) const {
  Block<Real> x = zeros<Real>(b.shape, workers_);
  if (level == coarsest()) {
    const decltype(inverse_) parts = inverse_ * real_matrix(b);
    for (Index p = 0; p < x.rows(); ++p) {
      for (Index k = 0; k < x.cols(); ++k) {
        x(p, k) = {parts(p, 2 * k) - parts(x.rows() + p, 2 * k + 1),
                   parts(p, 2 * k + 1) + parts(x.rows() + p, 2 * k)};
      }
    }
    return x;
  }
  smooth(level, {.block = &b}, x, false);
  add_interpolated(level, correction(level, {.block = &b}, x).step, x);
  smooth(level, {.block = &b}, x, true);
  return x;
}

template class Multigrid<float>;
template class Multigrid<double>;

}  // namespace figureground::eigen
