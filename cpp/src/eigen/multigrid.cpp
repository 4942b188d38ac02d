#include "eigen/multigrid.hpp"

#include "eigen/block_algebra.hpp"
#include "figureground/eigen/embedding.hpp"

namespace figureground::eigen {
namespace {

constexpr Index kFreeEntries = 20'000;  // by which any level may outgrow the one before

// One node's row of b − L x. `lambda` is used only if b is not stored.
template <class Real, int Width, class Row>
EIGEN_ALWAYS_INLINE Row residual(const Laplacian<Real>& matrix, Panel<Real, Width> panel,
                                 RightSide<Real> b, const Row& lambda, const Block<Real>& x,
                                 Index p) {
  const Row product = matrix.apply(panel, x, p);
  if (b.block != nullptr) return panel.at(*b.block, p) - product;
  return matrix.mass[p] * lambda * panel.at(x, p) - product;
}

template <class Real>
Eigen::VectorXd lane_values(RightSide<Real> b, const Block<Real>& x, Packing packing) {
  return b.values != nullptr ? packing.to_lanes(*b.values) : Eigen::VectorXd::Zero(2 * x.cols());
}

// The cycle solves with L, where the eigenproblem has L − λD. That matters at a node that is nearly
// cut off, and whose own frequency is little above λ: its value would settle only slowly.
template <class Real>
void amplify_near_resonance(const Laplacian<Real>& matrix, const Eigen::VectorXd& lane_values,
                            Block<Real>& step) {
  constexpr double kNear = 10;       // frequency / λ, below which it is worth doing
  constexpr double kNearest = 1.05;  // and above which it is safe
  const double bar = kNear * lane_values.maxCoeff();
  for (Index p = 0; p < matrix.nodes(); ++p) {
    if (!(matrix.diagonal[p] < bar * matrix.mass[p])) continue;
    const double frequency = matrix.diagonal[p] / matrix.mass[p];
    for (Index lane = 0; lane < lane_values.size(); ++lane) {
      const double value = lane_values[lane];
      if (value > 0 && frequency > kNearest * value) lanes(step)(p, lane) /= 1 - value / frequency;
    }
  }
}

}  // namespace

template <class Real>
Multigrid<Real>::Multigrid(const Laplacian<Real>& fine, Index coarsest_nodes, Index width,
                           Workers& workers)
    : workers_(workers) {
  const Laplacian<Real>* matrix = &fine;
  const Phases phases = phases_of(fine);
  while (matrix->nodes() > coarsest_nodes) {
    const Index nodes = matrix->nodes();
    const Aggregates<Real> groups = aggregate(*matrix, phases, workers);
    if (groups.count == nodes) throw NotConverged("the graph could not be coarsened");
    // Where few steps lead everywhere, smoothing joins every aggregate to every other. Without
    // it, a level has no more entries than the one before.
    Prolongator<Real> prolongator = smoothed_prolongator(*matrix, groups, workers);
    const Index entries = std::ssize(matrix->graph.weights);
    auto coarse = galerkin_product(*matrix, prolongator, entries + kFreeEntries, workers);
    const double lowest_lost = coarse ? groups.cutoff : 0;
    if (!coarse) {
      prolongator = tentative_prolongator(groups);
      coarse = galerkin_product(*matrix, prolongator, entries, workers);
    }
    if (!coarse) throw std::logic_error("plain aggregation added entries");
    auto& next = problems_.emplace_back(*std::move(coarse));
    next.matrix.packing = fine.packing;
    levels_.push_back({matrix, std::move(prolongator), Bands(nodes, matrix->bandwidth),
                       Bands(nodes, next.reach), lowest_lost});
    matrix = &next.matrix;
  }
  levels_.push_back({matrix, {}, {}, {}, 0});

  dense_ = solve_dense(*matrix);
  aim_at(matrix->nodes() >= width
             ? dense_.values[width - 1]
             : typical_frequency(this->matrix(std::max<Index>(coarsest() - 1, 0))));
}

template <class Real>
void Multigrid<Real>::aim_at(double top) {
  const Real lowest = std::max<Real>(top / 2, 10 * kValueRounding<Real>);
  if (lowest > lowest_frequency_ / 2) return;
  lowest_frequency_ = lowest;
  const Eigen::VectorXd gains = dense_.values.cwiseMax(lowest_frequency_).cwiseInverse();
  const Eigen::MatrixXcd inverse = dense_.vectors * gains.asDiagonal() * dense_.vectors.adjoint();
  inverse_.resize(2 * inverse.rows(), inverse.cols());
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
        bool turned = false;
        for (int i = 0; i < Prolongator<Real>::kEntries; ++i) {
          real += rows[p].weights[i].real() * panel.at(coarse, rows[p].coarse[i]);
          turned |= rows[p].weights[i].imag() != 0;
        }
        panel.at(x, p) = real;
        if (!turned) continue;
        for (int i = 0; i < Prolongator<Real>::kEntries; ++i) {
          imaginary += rows[p].weights[i].imag() * panel.at(coarse, rows[p].coarse[i]);
        }
        panel.at(x, p) += panel.times_i(imaginary);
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
  const Eigen::VectorXd values = lane_values(b, x, a.packing);
  levels_[level].sweeps.run(backwards ? 1 : 0, workers_, [&](Index, Index begin, Index end) {
    for_panels<Real>(x.cols(), [&](auto panel) {
      const auto lambda = panel.share_of(values);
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
  Block<Real> restricted = zeros<Real>({here.prolongator.coarse_nodes, x.cols()}, workers_);
  Eigen::MatrixXd norms = Eigen::MatrixXd::Zero(2 * x.cols(), here.transfers.count());
  Eigen::MatrixXd energies = norms;
  const Eigen::VectorXd values = lane_values(b, x, a.packing);
  here.transfers.run(0, workers_, [&](Index band, Index begin, Index end) {
    for_panels<Real>(x.cols(), [&](auto panel) {
      using Row = typename decltype(panel)::Row;
      const Row lambda = panel.share_of(values);
      Row norm = Row::Zero();
      Row energy = Row::Zero();
      for (Index p = begin; p < end; ++p) {
        workers_.check_every(p);
        const Row r = residual(a, panel, b, lambda, x, p);
        const auto& row = here.prolongator.rows[p];
        for (int i = 0; i < Prolongator<Real>::kEntries; ++i) {
          const std::complex<Real> weight = row.weights[i];
          if (weight == Real{0}) break;
          auto sum = panel.at(restricted, row.coarse[i]);
          sum += weight.real() * r;
          if (weight.imag() != 0) sum -= weight.imag() * panel.times_i(r);
        }
        if (b.values == nullptr) continue;
        norm += (1 / a.mass[p]) * r * r;
        energy += (1 / std::max(a.diagonal[p], lowest_frequency_ * a.mass[p])) * r * r;
      }
      panel.collect(norm, &norms(0, band));
      panel.collect(energy, &energies(0, band));
    });
  });

  CoarseCorrection<Real> result{cycle(level + 1, restricted), {}, {}, {}};
  if (b.values == nullptr) return result;
  if (level == 0) amplify_near_resonance(matrix(1), values, result.step);
  Eigen::Array<Real, 1, Eigen::Dynamic> sums = decltype(sums)::Zero(2 * x.cols());
  for (Index p = 0; p < restricted.rows(); ++p) {
    sums += lanes(restricted).row(p).array() * lanes(result.step).row(p).array();
  }
  result.residual = a.packing.sum_lanes(norms.rowwise().sum());
  result.rough_energy = a.packing.sum_lanes(energies.rowwise().sum());
  result.smooth_energy = a.packing.sum_lanes(sums.transpose().template cast<double>());
  return result;
}

template <class Real>
Block<Real> Multigrid<Real>::cycle(Index level, const Block<Real>& b) const {
  Block<Real> x = zeros<Real>(b.shape, workers_);
  if (level == coarsest()) {
    const decltype(inverse_) parts = inverse_ * lanes(b);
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
