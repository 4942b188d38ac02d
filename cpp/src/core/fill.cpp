#include "figureground/core/fill.hpp"

#include <cstdlib>

namespace figureground {
namespace {

constexpr Index kLongestSide = Index{1} << 29;
constexpr std::int32_t kNone = -(1 << 30);  // a row that is further off than any real one

// For each pixel, the nearest row at which its column has a kept pixel, or kNone.
Grid<std::int32_t> nearest_in_column(const Mask& mask, Workers& workers) {
  Grid<std::int32_t> nearest(mask.shape, 1, kNone);
  const auto rows = static_cast<std::int32_t>(mask.rows());
  const Index cols = mask.cols();
  for (std::int32_t row = 0; row < rows; ++row) {
    workers.check_every(row);
    const std::uint8_t* kept = mask.row(row);
    const std::int32_t* above = nearest.row(std::max(row - 1, 0));
    std::int32_t* here = nearest.row(row);
    for (Index col = 0; col < cols; ++col) here[col] = kept[col] != 0 ? row : above[col];
  }
  for (std::int32_t row = rows - 2; row >= 0; --row) {
    workers.check_every(row);
    const std::int32_t* below = nearest.row(row + 1);
    std::int32_t* here = nearest.row(row);
    for (Index col = 0; col < cols; ++col) {
      here[col] = std::abs(below[col] - row) < row - here[col] ? below[col] : here[col];
    }
  }
  return nearest;
}

// A kept pixel that is the nearest one to a run of a row's pixels.
struct Source {
  Index col;
  Index rise_squared;
  Index first;  // column of the run

  [[nodiscard]] Index distance_squared(Index from) const {
    return (from - col) * (from - col) + rise_squared;
  }
};

// The lower envelope of the columns' parabolas, from left to right.
std::vector<Source> sources_of_row(const std::int32_t* nearest, Index row, Index cols) {
  std::vector<Source> sources;
  for (Index col = 0; col < cols; ++col) {
    if (nearest[col] == kNone) continue;
    Source next{col, (nearest[col] - row) * (nearest[col] - row), 0};
    for (; !sources.empty(); sources.pop_back()) {
      const Source& last = sources.back();
      if (last.distance_squared(last.first) <= next.distance_squared(last.first)) {
        const Index lead = next.distance_squared(0) - last.distance_squared(0);
        next.first = 1 + lead / (2 * (col - last.col));
        break;
      }
    }
    if (next.first < cols) sources.push_back(next);
  }
  return sources;
}

}  // namespace

Grid<std::uint8_t> fill_masked(ConstView<std::uint8_t> image, Mask mask, Workers& workers) {
  require(mask.is(image.shape), "the mask must have the image's shape");
  require(std::max(image.rows(), image.cols()) < kLongestSide, "the image is too large");
  require(std::ranges::any_of(mask.values(), std::identity{}), "the mask must keep a pixel");

  const auto nearest = nearest_in_column(mask, workers);
  Grid<std::uint8_t> filled(image.shape, image.channels);
  workers.for_rows(image.rows(), image.cols(), [&](Index row) {
    const Index bytes = image.channels;
    const auto sources = sources_of_row(nearest.row(row), row, image.cols());
    for (std::size_t i = 0; i < sources.size(); ++i) {
      const Source& source = sources[i];
      const Index end = i + 1 < sources.size() ? sources[i + 1].first : image.cols();
      const std::uint8_t* value = image.row(nearest(row, source.col)) + source.col * bytes;
      for (Index col = source.first; col < end; ++col) {
        std::copy_n(value, bytes, filled.row(row) + col * bytes);
      }
    }
  });
  return filled;
}

}  // namespace figureground
