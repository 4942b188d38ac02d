#include "eigen/normalised_pairs.hpp"

#include "eigen/block_algebra.hpp"
#include "eigen/small_matrices.hpp"

namespace figureground::eigen {
namespace {

constexpr Index kChunk = 1024;

// A node's inflow is Σ_q |M_pq| / D_q: 1 on a regular graph, and far less at an outlier.
constexpr double kOutlierInflow = 1e-2;
constexpr double kNoInflow = 1e-12;  // below it, y holds nothing but error
constexpr int kOutlierSweeps = 4;
constexpr double kOutlierResonance = 0.05;  // an outlier is itself a vector with λ = 1

struct Outlier {
  Index node;
  double inflow;
};

// Heaviest first, as each depends on those heavier than itself.
std::vector<Outlier> find_outliers(const Adjacency& matrix, Workers& workers) {
  const double contrast = matrix.scale.maxCoeff() / matrix.scale.minCoeff();
  if (contrast * contrast * kOutlierInflow < 1) return {};
  Block<double> scales = zeros<double>({matrix.nodes(), kColumnStep}, workers);
  Block<double> products(scales.shape);
  lanes(scales).col(0) = matrix.scale;
  matrix.apply({}, scales, products, workers);
  std::vector<Outlier> outliers;
  for (Index p = 0; p < matrix.nodes(); ++p) {
    const double inflow = std::abs(products(p, 0)) / matrix.scale[p];
    if (inflow < kOutlierInflow) outliers.push_back({p, inflow});
  }
  std::ranges::stable_sort(outliers, {},
                           [&](Outlier outlier) { return matrix.scale[outlier.node]; });
  return outliers;
}

// An outlier's y is so small that no norm sees its error, which dividing by √D would blow up. But
// it follows from its neighbours: (1 − λ) y = N y.
void settle(const Adjacency& matrix, std::span<const Outlier> outliers, Block<double>& y,
            Block<double>& scratch, const Eigen::VectorXd& values, Workers& workers) {
  const Eigen::VectorXd gaps = 1 - matrix.packing.to_lanes(values).array();
  const auto set = [&](Index p, double share) {
    for (Index lane = 0; lane < gaps.size(); ++lane) {
      if (std::abs(gaps[lane]) < kOutlierResonance) continue;
      lanes(y)(p, lane) = share == 0 ? 0 : lanes(scratch)(p, lane) / gaps[lane];
    }
  };
  for (const auto [p, inflow] : outliers) {
    if (inflow < kNoInflow) set(p, 0);
  }
  for (int sweep = 0; sweep < kOutlierSweeps; ++sweep) {
    for (const Outlier outlier : outliers) {
      workers.check_every(outlier.node);
      matrix.apply_to_rows({}, y, scratch, outlier.node, outlier.node + 1);
      set(outlier.node, 1);
    }
  }
}

// `product` is the Laplacian times y.
template <class Real>
Eigen::VectorXd residual_norms(const Block<Real>& y, const Block<Real>& product,
                               const Eigen::VectorXd& values, Packing packing, Workers& workers) {
  const Eigen::RowVectorX<Real> lambda = packing.to_lanes(values).template cast<Real>();
  Eigen::MatrixXd squares(lambda.size(), Workers::chunks(y.rows(), kChunk));
  workers.for_chunks(y.rows(), kChunk, [&](Index begin, Index end) {
    Eigen::RowVectorX<Real> sum = Eigen::RowVectorX<Real>::Zero(lambda.size());
    for (Index p = begin; p < end; ++p) {
      sum += (lanes(product).row(p).head(lambda.size()) -
              lanes(y).row(p).head(lambda.size()).cwiseProduct(lambda))
                 .cwiseAbs2();
    }
    squares.col(begin / kChunk) = sum.template cast<double>();
  });
  return packing.sum_lanes(squares.rowwise().sum()).cwiseSqrt();
}

}  // namespace

template <class Real>
RitzValues to_ritz_vectors(const Adjacency& matrix, Block<Real>& y, Block<Real>& scratch,
                           Workers& workers) {
  const Packing packing = matrix.packing;
  matrix.apply(kNormalisedLaplacian, y, scratch, workers);
  const DenseEigenpairs ritz = ritz_pairs(gram(y, scratch, packing, workers),
                                          gram(y, y, packing, workers), kIndependence<Real>);
  multiply(y, ritz.vectors, packing, workers);
  multiply(scratch, ritz.vectors, packing, workers);
  return {ritz.values, residual_norms(y, scratch, ritz.values, packing, workers)};
}

template <class Real>
Solution<Real> to_solution(const Adjacency& matrix, Block<double>& y, RitzValues ritz, Index count,
                           Workers& workers) {
  const Index columns = matrix.packing.columns_for(count);
  if (const auto outliers = find_outliers(matrix, workers); !outliers.empty()) {
    Block<double> scratch(y.shape);
    settle(matrix, outliers, y, scratch, ritz.values.head(count), workers);
    ritz = to_ritz_vectors(matrix, y, scratch, workers);  // which mixes a trace of error back in
    settle(matrix, outliers, y, scratch, ritz.values.head(count), workers);
    matrix.apply(kNormalisedLaplacian, y, scratch, workers);
    ritz.residuals = residual_norms(y, scratch, ritz.values, matrix.packing, workers);
  }
  Block<Real> z({y.rows(), columns});
  workers.for_chunks(y.rows(), kChunk, [&](Index begin, Index end) {
    lanes(z, begin, end) = (matrix.scale.segment(begin, end - begin).asDiagonal() *
                            lanes(y, begin, end).leftCols(2 * columns))
                               .template cast<Real>();
  });
  return {ritz.values.head(count).cwiseMax(0.0), ritz.residuals.head(count), std::move(z),
          matrix.packing};
}

#define FIGUREGROUND_INSTANTIATE(Real)                                                         \
  template RitzValues to_ritz_vectors(const Adjacency&, Block<Real>&, Block<Real>&, Workers&); \
  template Solution<Real> to_solution(const Adjacency&, Block<double>&, RitzValues, Index,     \
                                      Workers&);
FIGUREGROUND_INSTANTIATE(float)
FIGUREGROUND_INSTANTIATE(double)

}  // namespace figureground::eigen
