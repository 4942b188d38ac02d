#include "eigen/probe.hpp"

#include <limits>

#include "eigen/rayleigh_ritz.hpp"

namespace figureground::eigen {
namespace {

constexpr Index kChunk = 2048;
constexpr int kRelaxations = 5;
constexpr int kMostDescents = 40;
// A descent has levelled off when a step falls by less than this share of the height above the bar.
constexpr double kLevelSlope = 0.05;
constexpr Index kLeastWork = 20'000;  // steps × nodes, so that small graphs get many steps

// Removes from the narrow block y its part in the span of x, which is orthonormal under D.
template <class Real>
void deflate(const Laplacian<Real>& matrix, const Block<Real>& x, Block<Real>& y,
             Workers& workers) {
  constexpr Panel<Real, kColumnStep> kPanel{0};
  using Row = typename Panel<Real, kColumnStep>::Row;
  using Overlaps = Eigen::Array<Real, 2 * kColumnStep, Eigen::Dynamic>;
  std::vector<Overlaps> parts(Workers::chunks(x.rows(), kChunk));
  workers.for_chunks(x.rows(), kChunk, [&](Index begin, Index end) {
    Overlaps& sums = parts[begin / kChunk].setZero(2 * kColumnStep, x.cols());
    for (Index p = begin; p < end; ++p) {
      const Row heavy = matrix.mass[p] * kPanel.at(y, p);
      const Row turned = kPanel.times_i(heavy);
      for (Index k = 0; k < x.cols(); ++k) {
        sums.col(k) += x(p, k).real() * heavy - x(p, k).imag() * turned;
      }
    }
  });
  Overlaps overlaps = Overlaps::Zero(2 * kColumnStep, x.cols());
  for (const Overlaps& part : parts) overlaps += part;
  workers.for_chunks(x.rows(), kChunk, [&](Index begin, Index end) {
    for (Index p = begin; p < end; ++p) {
      Row real = Row::Zero();
      Row imaginary = Row::Zero();
      for (Index k = 0; k < x.cols(); ++k) {
        real += x(p, k).real() * overlaps.col(k);
        imaginary += x(p, k).imag() * overlaps.col(k);
      }
      kPanel.at(y, p) -= real + kPanel.times_i(imaginary);
    }
  });
}

}  // namespace

template <class Real>
void fill_with_noise(const Laplacian<Real>& matrix, Block<Real>& x, Index first,
                     std::minstd_rand& noise, Workers& workers) {
  for (Index p = 0; p < x.rows(); ++p) {
    workers.check_every(p);
    for (Index k = first; k < x.cols(); ++k) {
      x(p, k) =
          (static_cast<Real>(noise() >> 8) / (1 << 23) - Real{0.5}) / std::sqrt(matrix.mass[p]);
    }
  }
}

template <class Real>
Block<Real> residuals(const Laplacian<Real>& matrix, const Block<Real>& x,
                      const Eigen::VectorXd& values, Workers& workers) {
  Block<Real> result(x.shape);
  workers.for_chunks(x.rows(), kChunk, [&](Index begin, Index end) {
    for_panels<Real>(x.cols(), [&](auto panel) {
      const auto lambda = panel.spread(values);
      for (Index p = begin; p < end; ++p) {
        panel.at(result, p) = matrix.apply(panel, x, p) - matrix.mass[p] * lambda * panel.at(x, p);
      }
    });
  });
  return result;
}

template <class Real>
Block<Real> probe_beyond(const Multigrid<Real>& grid, const Block<Real>& x, double bar,
                         std::minstd_rand& noise, Workers& workers) {
  const Laplacian<Real>& matrix = grid.matrix(0);
  std::vector<Block<Real>> blocks;  // the probes, then LOBPCG's last change
  blocks.emplace_back(Shape{x.rows(), kColumnStep});
  fill_with_noise(matrix, blocks[0], 0, noise, workers);

  // Cycles on L y = 0 leave just what the coarse levels lack, which a descent is slow to find.
  Eigen::VectorXd values = Eigen::VectorXd::Zero(kColumnStep);
  for (int step = 0; step < kRelaxations; ++step) {
    const RightSide<Real> zero{.values = &values};
    grid.smooth(0, zero, blocks[0], false);
    grid.add_interpolated(0, grid.correction(0, zero, blocks[0]).step, blocks[0]);
    grid.smooth(0, zero, blocks[0], true);
    deflate(matrix, x, blocks[0], workers);
  }

  double previous = std::numeric_limits<double>::infinity();
  for (int step = 0;; ++step) {
    const Eigen::VectorXd found = rayleigh_ritz<Real>(matrix, blocks, workers);
    if (blocks.size() == 3) blocks.erase(blocks.begin() + 1);
    values.setZero().head(found.size()) = found;
    const double height = values[0] - bar;
    const bool level = previous - height < kLevelSlope * height && step * x.rows() > kLeastWork;
    if (height <= 0 || level || step == kMostDescents) break;
    previous = height;
    blocks.insert(blocks.begin() + 1, grid.cycle(0, residuals(matrix, blocks[0], values, workers)));
    deflate(matrix, x, blocks[1], workers);
  }

  Block<Real> wide(x.shape);
  workers.for_rows(x.rows(), x.cols(), [&](Index p) {
    std::fill(std::copy_n(blocks[0].row(p), kColumnStep, wide.row(p)), wide.row(p + 1), 0);
  });
  return wide;
}

#define FIGUREGROUND_INSTANTIATE(Real)                                                          \
  template void fill_with_noise(const Laplacian<Real>&, Block<Real>&, Index, std::minstd_rand&, \
                                Workers&);                                                      \
  template Block<Real> residuals(const Laplacian<Real>&, const Block<Real>&,                    \
                                 const Eigen::VectorXd&, Workers&);                             \
  template Block<Real> probe_beyond(const Multigrid<Real>&, const Block<Real>&, double,         \
                                    std::minstd_rand&, Workers&);
FIGUREGROUND_INSTANTIATE(float)
FIGUREGROUND_INSTANTIATE(double)

}  // namespace figureground::eigen
