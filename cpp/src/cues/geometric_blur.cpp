#include "figureground/cues/geometric_blur.hpp"

#include <Eigen/Core>
#include <array>
#include <cmath>
#include <numbers>

#include "figureground/core/filters.hpp"

namespace figureground {
namespace {

// Level l of the pyramid has pixels of side 2^(l + 1) and a blur of about 1.5 of them. Each ring
// lies where that equals the blur wanted at its radius, 0.5·r + 1.
struct Ring {
  int level;
  float radius;
  int samples;  // even, so that a half turn maps the ring onto itself
};
constexpr std::array<Ring, 5> kRings{{{0, 0, 1}, {0, 4, 8}, {1, 10, 12}, {2, 22, 14}, {3, 46, 16}}};
constexpr float kSharpness = 4;  // similarity = exp(kSharpness · (cosine − 1))
constexpr Index kChunk = 128;

using Descriptors = Eigen::Matrix<float, kDescriptorSize, Eigen::Dynamic>;

class Describer {
 public:
  Describer(ConstView<float> thin, ConstView<float> normal, std::span<const Index> pixels,
            Workers& workers)
      : normal_(normal), pixels_(pixels) {
    require(thin.channels == 1 && !thin.empty() && normal.is(thin.shape),
            "the contours and their normals must be (H, W)");
    for (const Index p : pixels) {
      require(p >= 0 && p < thin.size() && std::isfinite(normal[p]), "a pixel is out of range");
    }
    // Strength times (1, cos 2θ, sin 2θ): a channel of any orientation is a sum of these three.
    Grid<float> level({(thin.rows() + 1) / 2, (thin.cols() + 1) / 2}, 4, 0);
    workers.for_rows(level.rows(), level.cols(), [&](Index half) {
      for (Index row = 2 * half; row < std::min(2 * half + 2, thin.rows()); ++row) {
        for (Index col = 0; col < thin.cols(); ++col) {
          if (thin(row, col) <= 0) continue;
          const float doubled = 2 * normal(row, col);
          Eigen::Array4f::Map(&level(half, col / 2)) +=
              thin(row, col) * Eigen::Array4f(1, std::cos(doubled), std::sin(doubled), 0);
        }
      }
    });
    for (Grid<float>& blurred : pyramid_) {
      blurred = gaussian_blur(level, 1.3F, workers);
      level = resample(blurred, {(level.rows() + 1) / 2, (level.cols() + 1) / 2}, 2, 2, workers);
    }
    for (const Ring& ring : kRings) {
      for (int i = 0; i < ring.samples; ++i) {
        const float angle = 2 * std::numbers::pi_v<float> * i / ring.samples;
        samples_.push_back(
            {ring.level, ring.radius * std::cos(angle), ring.radius * std::sin(angle)});
      }
    }
  }

  [[nodiscard]] Descriptors describe(Index begin, Index end) const {
    Descriptors result(kDescriptorSize, end - begin);
    for (Index i = begin; i < end; ++i) {
      const Index row = pixels_[i] / normal_.cols();
      const Index col = pixels_[i] % normal_.cols();
      const float c = std::cos(normal_(row, col));
      const float s = std::sin(normal_(row, col));
      // Channels at 0°, 45°, 90° and 135° to the normal, each tuned as cos².
      const Eigen::Array4f from_cos(c * c - s * s, -2 * c * s, s * s - c * c, 2 * c * s);
      const Eigen::Array4f from_sin(2 * c * s, c * c - s * s, -2 * c * s, s * s - c * c);
      auto descriptor = result.col(i - begin);
      for (Index k = 0; k < std::ssize(samples_); ++k) {
        const auto& [level, across, along] = samples_[k];
        const Eigen::Array4f v =
            at(level, row + across * s + along * c, col + across * c - along * s);
        descriptor.segment<4>(4 * k) = v[0] + v[1] * from_cos + v[2] * from_sin;
      }
      descriptor = descriptor.cwiseMax(0.0F).cwiseSqrt();
      descriptor.array() -= descriptor.mean();
      descriptor /= descriptor.norm() + 1e-12F;
    }
    return result;
  }

 private:
  // Zero outside the frame.
  [[nodiscard]] Eigen::Array4f at(int level, float row, float col) const {
    const Grid<float>& plane = pyramid_[level];
    const float scale = 0.5F / (1 << level);
    const float y = std::floor((row + 0.5F) * scale - 0.5F);
    const float x = std::floor((col + 0.5F) * scale - 0.5F);
    const auto value = [&](Index r, Index c) -> Eigen::Array4f {
      if (!plane.shape.contains(r, c)) return Eigen::Array4f::Zero();
      return Eigen::Array4f::Map(&plane(r, c));
    };
    const float right = (col + 0.5F) * scale - 0.5F - x;
    const float down = (row + 0.5F) * scale - 0.5F - y;
    const auto r = static_cast<Index>(y);
    const auto c = static_cast<Index>(x);
    return (1 - down) * ((1 - right) * value(r, c) + right * value(r, c + 1)) +
           down * ((1 - right) * value(r + 1, c) + right * value(r + 1, c + 1));
  }

  struct Sample {
    int level;
    float across;
    float along;
  };
  ConstView<float> normal_;
  std::span<const Index> pixels_;
  std::array<Grid<float>, 4> pyramid_;
  std::vector<Sample> samples_;
};

// The same shapes, seen with the normal reversed.
Descriptors half_turn(const Descriptors& shapes) {
  Descriptors turned = shapes;
  Index first = 0;
  for (const Ring& ring : kRings) {
    const Index half = 4 * (ring.samples / 2);
    turned.middleRows(first, half).swap(turned.middleRows(first + half, half));
    first += 4 * ring.samples;
  }
  return turned;
}

}  // namespace

Grid<float> geometric_blur(ConstView<float> thin, ConstView<float> normal,
                           std::span<const Index> pixels, Workers& workers) {
  const Describer describer(thin, normal, pixels, workers);
  Grid<float> result({std::ssize(pixels), kDescriptorSize});
  workers.for_chunks(result.rows(), kChunk, [&](Index begin, Index end) {
    Descriptors::Map(result.row(begin), kDescriptorSize, end - begin) =
        describer.describe(begin, end);
  });
  return result;
}

Grid<float> shapeme_features(ConstView<float> thin, ConstView<float> normal,
                             std::span<const Index> pixels, ConstView<float> shapemes,
                             Workers& workers) {
  require(shapemes.channels == 1 && shapemes.cols() == kDescriptorSize,
          "shapemes must be (K, 204)");
  const Describer describer(thin, normal, pixels, workers);
  const Index count = shapemes.rows();
  const Descriptors forwards = Descriptors::Map(shapemes.data, kDescriptorSize, count);
  Eigen::MatrixXf both(2 * count, kDescriptorSize);
  both << forwards.transpose(), half_turn(forwards).transpose();
  Grid<float> result({std::ssize(pixels), count});
  workers.for_chunks(result.rows(), kChunk, [&](Index begin, Index end) {
    const Eigen::MatrixXf described = describer.describe(begin, end);
    const Eigen::MatrixXf cosines = both * described;
    const Eigen::ArrayXXf similar = (kSharpness * (cosines.array() - 1)).exp();
    Eigen::ArrayXXf::Map(result.row(begin), count, end - begin) =
        similar.topRows(count) - similar.bottomRows(count);
  });
  return result;
}

}  // namespace figureground
