#include "figureground/cues/orientation.hpp"

#include <Eigen/Core>
#include <cmath>
#include <numbers>

#include "figureground/core/filters.hpp"
#include "figureground/cues/half_discs.hpp"

namespace figureground {
namespace {

constexpr float kPi = std::numbers::pi_v<float>;

// Bilinear, with the border repeated.
float sample(ConstView<float> image, float row, float col) {
  row = std::clamp<float>(row, 0, image.rows() - 1);
  col = std::clamp<float>(col, 0, image.cols() - 1);
  const Index r = std::min(static_cast<Index>(row), image.rows() - 1);
  const Index c = std::min(static_cast<Index>(col), image.cols() - 1);
  const auto along = [&](Index at) {
    return image(at, c) + (col - c) * (image(at, std::min(c + 1, image.cols() - 1)) - image(at, c));
  };
  return along(r) + (row - r) * (along(std::min(r + 1, image.rows() - 1)) - along(r));
}

}  // namespace

Grid<float> estimate_normals(ConstView<float> edges, Workers& workers) {
  require(edges.channels == 1, "edges must be (H, W)");
  const auto smooth = gaussian_taps(1);
  const auto slope = gaussian_taps(1, 1);
  const Grid<float> down = separable_filter(edges, slope, smooth, workers);
  const Grid<float> right = separable_filter(edges, smooth, slope, workers);
  Grid<float> tensor(edges.shape, 3);
  workers.for_chunks(edges.size(), 16384, [&](Index begin, Index end) {
    for (Index p = begin; p < end; ++p) {
      tensor[3 * p] = right[p] * right[p] - down[p] * down[p];
      tensor[3 * p + 1] = 2 * right[p] * down[p];
      tensor[3 * p + 2] = right[p] * right[p] + down[p] * down[p];
    }
  });
  tensor = gaussian_blur(tensor, 1.5F, workers);
  Grid<float> normals(edges.shape, 2);
  workers.for_chunks(edges.size(), 16384, [&](Index begin, Index end) {
    for (Index p = begin; p < end; ++p) {
      const float scale = 1 / (tensor[3 * p + 2] + 1e-20F);
      normals[2 * p] = tensor[3 * p] * scale;
      normals[2 * p + 1] = tensor[3 * p + 1] * scale;
    }
  });
  return normals;
}

Grid<float> orient(ConstView<float> edges, ConstView<float> normals, float selectivity,
                   Workers& workers) {
  using Channels = Eigen::Array<float, kOrientations, 1>;
  require(edges.channels == 1 && normals.is(edges.shape, 2),
          "edges must be (H, W) and normals (H, W, 2)");
  const Channels doubled = Channels::LinSpaced(0, kOrientations - 1) * (2 * kPi / kOrientations);
  const Channels cosines = doubled.cos();
  const Channels sines = doubled.sin();
  Grid<float> oriented(edges.shape, kOrientations);
  workers.for_chunks(edges.size(), 8192, [&](Index begin, Index end) {
    for (Index p = begin; p < end; ++p) {
      const Channels agreement = normals[2 * p] * cosines + normals[2 * p + 1] * sines;
      const Channels loss = (agreement.maxCoeff() - agreement) * (selectivity / 2);
      Channels::Map(&oriented[p * kOrientations]) = edges[p] * (1 - loss).max(0.0F);
    }
  });
  return oriented;
}

ThinContours thin_contours(ConstView<float> oriented, Workers& workers) {
  const Grid<float> strongest = channel_maximum(oriented, workers);
  const Index count = oriented.channels;
  const Eigen::ArrayXf angles = Eigen::ArrayXf::LinSpaced(count, 0, count - 1) * (kPi / count);
  const Eigen::ArrayXf cosines = angles.cos();
  const Eigen::ArrayXf sines = angles.sin();
  ThinContours thin{Grid<float>(oriented.shape), Grid<float>(oriented.shape)};
  workers.for_rows(oriented.rows(), oriented.cols(), [&](Index row) {
    for (Index col = 0; col < oriented.cols(); ++col) {
      const float* channels = &oriented(row, col);
      const float peak = strongest(row, col);
      Index k = 0;
      for (Index i = 1; i < count; ++i) k = channels[i] == peak ? i : k;
      // The top of a parabola through the best channel and its two neighbours.
      const float before = channels[k == 0 ? count - 1 : k - 1];
      const float after = channels[k + 1 == count ? 0 : k + 1];
      const float shift = (after - before) / (2 * (2 * peak - before - after) + 1e-20F);
      thin.normal(row, col) = (k + shift) * (kPi / count);
      const bool rises = peak > sample(strongest, row - sines[k], col - cosines[k]);
      const bool falls = peak >= sample(strongest, row + sines[k], col + cosines[k]);
      thin.strength(row, col) = rises && falls ? std::max(peak, 0.0F) : 0;
    }
  });
  return thin;
}

}  // namespace figureground
