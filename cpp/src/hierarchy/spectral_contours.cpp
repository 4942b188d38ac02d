#include "figureground/hierarchy/spectral_contours.hpp"

#include <Eigen/Core>
#include <cmath>
#include <numbers>

namespace figureground {
namespace {

// The reals of four eigenvectors go through the filters together, as they lie in memory.
constexpr Index kLanes = 8;
using Lanes = Eigen::Array<float, kLanes, 1>;
using Rows = Eigen::Array<float, Eigen::Dynamic, Eigen::Dynamic>;  // a column per pixel

constexpr Index kTileRows = 48;
constexpr Index kTileCols = 32;
constexpr Index kMargin = 2;

// Derivative filters of σ ≈ 1, applied to differences so that a missing one can count as zero.
// Along the derivative the taps are (1 3 3 1)/8, and across it (1 4 6 4 1)/16.
constexpr float kFilterGain = 1.0F / (8 * 16);

template <class T>
auto taps4(const T& a, const T& b, const T& c, const T& d) {
  return (a + d) + 3 * (b + c);
}

template <class T>
auto taps5(const T& a, const T& b, const T& c, const T& d, const T& e) {
  return (a + e) + 4 * (b + d) + 6 * c;
}

// Streams the gradients of the eigenvectors down one tile. Only the last five rows of differences
// are kept, so the work stays in cache and no gradient image is ever stored.
class TileGradients {
 public:
  TileGradients(ConstView<std::complex<float>> vectors, Index first, Index count, Mask mask,
                Index left)
      : vectors_(vectors), mask_(mask), first_(first), count_(count), left_(left) {
    const Index depth = Workers::chunks(2 * count, 2 * kLanes) * 2 * kLanes;
    for (Rows* rows : {&current_, &previous_, &down_smooth_, &right_smooth_})
      rows->setZero(depth, kWidth);
    for (Index i = 0; i < 5; ++i) down_[i] = right_[i] = current_;
  }

  // Takes in the next row. The gradients are then those of the row kMargin above it.
  void push(Index row) {
    current_.swap(previous_);
    const std::array<float, kWidth> was_kept = kept_;
    for (Index i = 0; i < kWidth; ++i) {
      const Index col = left_ - kMargin + i;
      const bool kept =
          vectors_.shape.contains(row, col) && keeps(mask_, row * vectors_.cols() + col);
      kept_[i] = kept ? 1 : 0;
      if (!kept) continue;
      const auto* source = reinterpret_cast<const float*>(&vectors_(row, col, first_));
      Index k = 0;
      for (; k + kLanes <= 2 * count_; k += kLanes) lanes(current_, i, k) = Lanes::Map(source + k);
      for (; k < 2 * count_; ++k) current_(k, i) = source[k];
    }
    std::ranges::rotate(down_, down_.begin() + 1);
    std::ranges::rotate(right_, right_.begin() + 1);
    for (Index i = 0; i < kWidth; ++i) {
      const Index next = std::min(i + 1, kWidth - 1);
      for (Index k = 0; k < depth(); k += kLanes) {
        const Lanes here = lanes(current_, i, k);
        lanes(down_[4], i, k) = kept_[i] * was_kept[i] * (here - lanes(previous_, i, k));
        lanes(right_[4], i, k) = kept_[i] * kept_[next] * (lanes(current_, next, k) - here);
      }
    }
  }

  void smooth_down() {
    down_smooth_ = taps4(down_[1], down_[2], down_[3], down_[4]);
    right_smooth_ = taps5(right_[0], right_[1], right_[2], right_[3], right_[4]);
  }

  [[nodiscard]] Index depth() const { return current_.rows(); }

  // At column `col` of the tile, for the reals from k on.
  [[nodiscard]] Lanes down(Index col, Index k) {
    const auto at = [&](Index i) { return lanes(down_smooth_, col + i, k); };
    return taps5(at(0), at(1), at(2), at(3), at(4));
  }
  [[nodiscard]] Lanes right(Index col, Index k) {
    const auto at = [&](Index i) { return lanes(right_smooth_, col + i, k); };
    return taps4(at(0), at(1), at(2), at(3));
  }

 private:
  static constexpr Index kWidth = kTileCols + 2 * kMargin;
  static Eigen::Map<Lanes> lanes(Rows& rows, Index pixel, Index k) {
    return Lanes::Map(&rows(k, pixel));
  }

  ConstView<std::complex<float>> vectors_;
  Mask mask_;
  Index first_;
  Index count_;
  Index left_;
  std::array<float, kWidth> kept_{};
  Rows current_;
  Rows previous_;
  std::array<Rows, 5> down_;
  std::array<Rows, 5> right_;
  Rows down_smooth_;
  Rows right_smooth_;
};

// Adds Σ_k weight_k · |∇_θ z_k| for kLanes values of θ. With g = ∇z as (right, down),
// |∇_θ z|² = |right|² cos²θ + 2 Re(right · conj down) cos θ sin θ + |down|² sin²θ.
Lanes sum_over_vectors(const Rows& tensor, Index count,
                       const Eigen::Array<float, kLanes, 3>& trig) {
  Lanes sum = Lanes::Zero();
  for (Index k = 0; k < count; ++k) {
    const Lanes square =
        tensor(k, 0) * trig.col(0) + tensor(k, 1) * trig.col(1) + tensor(k, 2) * trig.col(2);
    sum += square.abs().sqrt();
  }
  return sum;
}

}  // namespace

std::vector<float> spectral_weights(std::span<const double> values) {
  constexpr double kLeastShare = 1e-4;  // of the highest value
  constexpr double kLeastValue = 1e-12;
  require(std::ranges::all_of(values, [](double value) { return std::isfinite(value); }),
          "the eigenvalues must be finite");
  std::vector<float> weights(values.size(), 0);
  if (values.empty()) return weights;
  const double least = std::max(kLeastShare * std::ranges::max(values), kLeastValue);
  for (std::size_t k = 1; k < values.size(); ++k)
    weights[k] = 1 / std::sqrt(std::max(values[k], least));
  return weights;
}

Grid<float> spectral_contours(ConstView<std::complex<float>> vectors,
                              std::span<const float> weights, Index orientations, Mask mask,
                              Workers& workers) {
  require(std::ssize(weights) <= vectors.channels, "each weight needs a vector");
  require(orientations >= 1 && orientations <= 64, "orientations must be from 1 to 64");
  require_mask(mask, vectors.shape);
  const Index first =
      std::ranges::find_if(weights, [](float w) { return w != 0; }) - weights.begin();
  const Index count = std::ssize(weights) - first;
  if (count == 0) return {vectors.shape, orientations, 0};

  std::vector<Eigen::Array<float, kLanes, 3>> trig(Workers::chunks(orientations, kLanes));
  for (Index i = 0; i < std::ssize(trig) * kLanes; ++i) {
    const float c = std::cos(std::numbers::pi * i / orientations);
    const float s = std::sin(std::numbers::pi * i / orientations);
    trig[i / kLanes].row(i % kLanes) << c * c, 2 * c * s, s * s;
  }
  Eigen::ArrayXf gains = Eigen::ArrayXf::Zero(Workers::chunks(count, kLanes) * kLanes);
  gains.head(count) = (Eigen::ArrayXf::Map(&weights[first], count) * kFilterGain).square();

  Grid<float> result(vectors.shape, orientations);
  const Index across = Workers::chunks(vectors.cols(), kTileCols);
  workers.for_each(Workers::chunks(vectors.rows(), kTileRows) * across, [&](Index tile) {
    const Index top = tile / across * kTileRows;
    const Index left = tile % across * kTileCols;
    TileGradients gradients(vectors, first, count, mask, left);
    Rows tensor(gains.size(), 3);
    for (Index row = top - kMargin; row < top + kMargin; ++row) gradients.push(row);
    for (Index row = top; row < std::min(top + kTileRows, vectors.rows()); ++row) {
      gradients.push(row + kMargin);
      gradients.smooth_down();
      for (Index col = 0; col < std::min(kTileCols, vectors.cols() - left); ++col) {
        for (Index k = 0; k < gains.size(); k += kLanes) {
          Eigen::Array<float, 2 * kLanes, 3> products;
          for (const Index half : {Index{0}, kLanes}) {
            const Lanes right = gradients.right(col, 2 * k + half);
            const Lanes down = gradients.down(col, 2 * k + half);
            products.col(0).segment<kLanes>(half) = right * right;
            products.col(1).segment<kLanes>(half) = right * down;
            products.col(2).segment<kLanes>(half) = down * down;
          }
          for (Index j = 0; j < 3; ++j) {
            Lanes pairs;
#pragma omp simd
            for (Index i = 0; i < kLanes; ++i)
              pairs[i] = products(2 * i, j) + products(2 * i + 1, j);
            tensor.col(j).segment<kLanes>(k) = pairs * gains.segment<kLanes>(k);
          }
        }
        const float keep = keeps(mask, row * vectors.cols() + left + col) ? 1 : 0;
        for (Index i = 0; i < orientations; i += kLanes) {
          const Lanes sum = keep * sum_over_vectors(tensor, count, trig[i / kLanes]);
          float* out = &result(row, left + col, i);
          if (orientations - i >= kLanes) {
            Lanes::Map(out) = sum;
          } else {
            std::copy_n(sum.data(), orientations - i, out);
          }
        }
      }
    }
  });
  return result;
}

void mix_contours(ConstView<float> local, GridView<float> spectral, float share, float half,
                  Workers& workers) {
  constexpr float kFaint = 0.02F;  // the local strength from which sPb counts in full
  require(spectral.is(local.shape, local.channels), "the two maps must have one shape");
  require(half > 0, "half must be positive");
  workers.for_chunks(local.size(), 32768, [&](Index begin, Index end) {
    const auto own = Eigen::ArrayXf::Map(&local[begin], end - begin).max(0.0F);
    auto global = Eigen::ArrayXf::Map(&spectral[begin], end - begin);
    global = (1 - share) * own + share * (own * (1 / kFaint)).min(1.0F) * global / (global + half);
  });
}

}  // namespace figureground
