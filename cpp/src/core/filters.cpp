#include "figureground/core/filters.hpp"

#include <Eigen/Core>
#include <cmath>

namespace figureground {
namespace {

// out[i] = Σ_k taps[k] · sources[k][i], with the sums held in registers.
void weighted_sum(std::span<const float> taps, const std::vector<const float*>& sources, Index size,
                  float* out) {
  using Strip = Eigen::Array<float, 32, 1>;
  Index i = 0;
  for (; size >= Strip::SizeAtCompileTime && i < size; i += Strip::SizeAtCompileTime) {
    i = std::min<Index>(i, size - Strip::SizeAtCompileTime);  // the last strip overlaps
    Strip sum = Strip::Zero();
    for (std::size_t k = 0; k < taps.size(); ++k) sum += taps[k] * Strip::Map(sources[k] + i);
    Strip::Map(out + i) = sum;
  }
  for (; i < size; ++i) {
    out[i] = 0;
    for (std::size_t k = 0; k < taps.size(); ++k) out[i] += taps[k] * sources[k][i];
  }
}

}  // namespace

std::vector<float> gaussian_taps(float sigma, int derivative) {
  require(sigma > 0 && sigma < 1e4F, "sigma must be between 0 and 10,000");
  const auto radius = static_cast<Index>(std::ceil((derivative == 0 ? 2.5F : 3.0F) * sigma));
  const Eigen::ArrayXf x = Eigen::ArrayXf::LinSpaced(2 * radius + 1, -radius, radius);
  Eigen::ArrayXf taps = (-0.5F * (x / sigma).square()).exp();
  taps /= taps.sum();
  const float variance = (taps * x.square()).sum();
  if (derivative == 1) taps *= x / variance;
  if (derivative == 2) taps *= (x.square() - variance) / (variance * variance);
  return {taps.begin(), taps.end()};
}

Grid<float> separable_filter(ConstView<float> image, std::span<const float> down,
                             std::span<const float> across, Workers& workers) {
  require(down.size() % 2 == 1 && across.size() % 2 == 1, "filters need an odd number of taps");
  Grid<float> result(image.shape, image.channels);
  if (image.empty()) return result;
  const Index depth = image.channels;
  const Index width = image.cols() * depth;
  const Index margin = std::ssize(across) / 2 * depth;
  workers.for_chunks(image.rows(), 1 + 16384 / width, [&](Index begin, Index end) {
    Buffer<float> line(width + 2 * margin);
    std::vector<const float*> rows(down.size());
    std::vector<const float*> shifts(across.size());
    for (Index k = 0; k < std::ssize(across); ++k) shifts[k] = line.data() + k * depth;
    for (Index row = begin; row < end; ++row) {
      for (Index k = 0; k < std::ssize(down); ++k) {
        rows[k] = image.row(std::clamp<Index>(row + k - std::ssize(down) / 2, 0, image.rows() - 1));
      }
      weighted_sum(down, rows, width, line.data() + margin);
      for (Index i = 0; i < margin; ++i) {
        line[margin - 1 - i] = line[margin - 1 - i + depth];
        line[margin + width + i] = line[margin + width + i - depth];
      }
      weighted_sum(across, shifts, width, result.row(row));
    }
  });
  return result;
}

Grid<float> gaussian_blur(ConstView<float> image, float sigma, Workers& workers) {
  const auto taps = gaussian_taps(sigma);
  return separable_filter(image, taps, taps, workers);
}

Grid<float> channel_maximum(ConstView<float> image, Workers& workers) {
  require(image.channels >= 1, "the image needs a channel");
  Grid<float> result(image.shape);
  workers.for_chunks(result.size(), 8192, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      const float* values = &image[i * image.channels];
      result[i] = image.channels == 8 ? Eigen::Array<float, 8, 1>::Map(values).maxCoeff()
                                      : *std::max_element(values, values + image.channels);
    }
  });
  return result;
}

Grid<float> resample(ConstView<float> image, Shape shape, float row_step, float col_step,
                     Workers& workers) {
  require(!image.empty() && shape.rows > 0 && shape.cols > 0, "cannot resample an empty image");
  require(std::isfinite(row_step) && std::isfinite(col_step), "the steps must be finite");
  const Index depth = image.channels;
  require(static_cast<double>(shape.rows) * shape.cols * depth < 1e12, "the result is too large");
  Grid<float> result(shape, depth);
  std::vector<Between> columns(shape.cols);
  for (Index col = 0; col < shape.cols; ++col) columns[col] = locate(col, col_step, image.cols());
  workers.for_chunks(shape.rows, 1 + 16384 / (shape.cols * depth), [&](Index begin, Index end) {
    Eigen::ArrayXf line(image.cols() * depth);
    const auto source = [&](Index row) { return Eigen::ArrayXf::Map(image.row(row), line.size()); };
    for (Index row = begin; row < end; ++row) {
      const Between y = locate(row, row_step, image.rows());
      line = source(y.low) + y.share * (source(y.high) - source(y.low));
      Index k = 0;
      for (; k + 8 <= depth; k += 8) {
        for (Index col = 0; col < shape.cols; ++col) {
          const Between& x = columns[col];
          const auto low = line.segment<8>(x.low * depth + k);
          Eigen::Array<float, 8, 1>::Map(&result(row, col, k)) =
              low + x.share * (line.segment<8>(x.high * depth + k) - low);
        }
      }
      for (; k < depth; ++k) {
        float* out = result.row(row) + k;
        for (const Between& x : columns) {
          const float low = line[x.low * depth + k];
          *out = low + x.share * (line[x.high * depth + k] - low);
          out += depth;
        }
      }
    }
  });
  return result;
}

Grid<float> resize(ConstView<float> image, Shape shape, Workers& workers) {
  return resample(image, shape, static_cast<float>(image.rows()) / shape.rows,
                  static_cast<float>(image.cols()) / shape.cols, workers);
}

}  // namespace figureground
