#include "figureground/video/matching.hpp"

#include <Eigen/Core>

namespace figureground {

Grid<float> nearest_cosines(ConstView<float> cells, ConstView<float> samples) {
  require(samples.channels == 1 && samples.cols() == cells.channels,
          "the samples must be as long as the cells");
  using Columns = Eigen::Map<const Eigen::MatrixXf>;
  constexpr Index kBatch = 128;  // samples, whose products stay in the cache
  const Columns queries(cells.data, cells.channels, cells.shape.pixels());
  Grid<float> result(cells.shape, 1, 0);
  Eigen::Map<Eigen::VectorXf> best(result.row(0), queries.cols());
  Eigen::MatrixXf products;
  for (Index first = 0; first < samples.rows(); first += kBatch) {
    const Columns batch(samples.row(first), samples.cols(),
                        std::min(kBatch, samples.rows() - first));
    products.noalias() = queries.transpose() * batch;
    for (Index k = 0; k < products.cols(); ++k) best = best.cwiseMax(products.col(k));
  }
  return result;
}

}  // namespace figureground
