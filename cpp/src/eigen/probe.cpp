#include "eigen/probe.hpp"

#include <limits>

#include "eigen/block_algebra.hpp"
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
  const Eigen::MatrixXcd overlaps = gram<Real>(x, y, matrix.packing, workers, matrix.mass);
  const RealMatrix<Real> factor =
      lane_factor(-overlaps, kColumnStep, matrix.packing).template cast<Real>();
  workers.for_chunks(x.rows(), kChunk, [&](Index begin, Index end) {
    add_thin_product(lanes(x, begin, end).data(), factor.rows(), 1, end - begin, factor.rows(),
                     factor.data(), lanes(y, begin, end).data(), factor.cols());
  });
}

}  // namespace

template <class Real>
void fill_with_even_noise(const Laplacian<Real>& matrix, Block<Real>& x, Index first,
                          std::minstd_rand& seeds, Workers& workers) {
  fill_with_noise(x, first, matrix.packing, seeds, workers);
  const Index count = 2 * x.cols() - first * matrix.packing.lanes_per_vector;
  workers.for_rows(x.rows(), count,
                   [&](Index p) { lanes(x).row(p).tail(count) /= std::sqrt(matrix.mass[p]); });
}

template <class Real>
std::optional<Block<Real>> probe_beyond(const Multigrid<Real>& grid, Index level,
                                        const Block<Real>& x, double bar, std::minstd_rand& seeds,
                                        Workers& workers) {
  const Laplacian<Real>& matrix = grid.matrix(level);
  std::vector<Block<Real>> blocks;  // the probes, then LOBPCG's last change
  blocks.emplace_back(Shape{x.rows(), kColumnStep});
  fill_with_even_noise(matrix, blocks[0], 0, seeds, workers);

  // Cycles on L y = 0 leave just what the coarse levels lack, which a descent is slow to find.
  Eigen::VectorXd values = Eigen::VectorXd::Zero(matrix.packing.vectors_in(kColumnStep));
  const RightSide<Real> zero{.values = &values};
  for (int step = 0; step < kRelaxations; ++step) {
    grid.smooth(level, zero, blocks[0], false);
    grid.add_interpolated(level, grid.correction(level, zero, blocks[0]).step, blocks[0]);
    grid.smooth(level, zero, blocks[0], true);
  }
  for (int pass = 0; pass < 2; ++pass) deflate(matrix, x, blocks[0], workers);

  double previous = std::numeric_limits<double>::infinity();
  for (int step = 0;; ++step) {
    const Eigen::VectorXd found = rayleigh_ritz<Real>(matrix, blocks, workers);
    if (blocks.size() == 3) blocks.erase(blocks.begin() + 1);
    values.setZero().head(found.size()) = found;
    if (found.size() == 0) return std::nullopt;
    const double height = values[0] - bar;
    if (height <= 0) return std::move(blocks[0]);
    const bool levelled =
        previous - height < kLevelSlope * height && step * grid.matrix(0).nodes() > kLeastWork;
    if (levelled || step == kMostDescents) return std::nullopt;
    previous = height;
    blocks.insert(blocks.begin() + 1,
                  grid.cycle(level, residuals(matrix, blocks[0], values, workers)));
    deflate(matrix, x, blocks[1], workers);
  }
}

template <class Real>
using Found = std::optional<Block<Real>>;

#define FIGUREGROUND_INSTANTIATE(Real)                                                  \
  template void fill_with_even_noise(const Laplacian<Real>&, Block<Real>&, Index,       \
                                     std::minstd_rand&, Workers&);                      \
  template auto probe_beyond(const Multigrid<Real>&, Index, const Block<Real>&, double, \
                             std::minstd_rand&, Workers&) -> Found<Real>;
FIGUREGROUND_INSTANTIATE(float)
FIGUREGROUND_INSTANTIATE(double)

}  // namespace figureground::eigen
