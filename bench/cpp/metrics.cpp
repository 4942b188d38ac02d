#include <benchmark/benchmark.h>

#include <array>
#include <cmath>
#include <random>

#include "figureground/metrics/boundaries.hpp"
#include "figureground/metrics/regions.hpp"

namespace {

using namespace figureground;

constexpr Shape kPhoto{321, 481};

// Wavy tiles, which differ a little from person to person.
Label tile(Index row, Index col, int side, int person) {
  const double y = row + 8 + 6 * std::sin(col / 17.0) + 2 * std::sin(col / 7.0 + person);
  const double x = col + 8 + 6 * std::sin(row / 23.0) + 2 * std::sin(row / 5.0 + person);
  return static_cast<Label>(y / side) * 64 + static_cast<Label>(x / side);
}

// Five people's large tiles, and a hierarchy of small ones with borders of random strength.
struct Example {
  std::vector<float> thresholds;
  std::vector<Grid<Label>> labels;
  std::vector<Grid<std::uint8_t>> outlines;
  Grid<float> ucm2{{2 * kPhoto.rows + 1, 2 * kPhoto.cols + 1}, 1, 0.0F};
  Grid<float> contours{kPhoto}, noise{kPhoto};

  Example() {
    for (int k = 1; k < 100; ++k) thresholds.push_back(k / 100.0F);
    for (int person = 1; person <= 5; ++person) {
      auto& regions = labels.emplace_back(kPhoto);
      auto& lines = outlines.emplace_back(kPhoto);
      for (Index row = 0; row < kPhoto.rows; ++row) {
        for (Index col = 0; col < kPhoto.cols; ++col) {
          const Label own = regions(row, col) = tile(row, col, 96, person);
          lines(row, col) =
              own != tile(row + 1, col, 96, person) || own != tile(row, col + 1, 96, person);
        }
      }
    }
    std::mt19937 random(0);
    std::array<float, 1009> levels{};
    for (float& level : levels) level = (random() % 1000) / 1000.0F;
    for (Index row = 0; row < kPhoto.rows; ++row) {
      for (Index col = 0; col < kPhoto.cols; ++col) {
        const auto border = [&, own = tile(row, col, 12, 0)](Label other) {
          return own == other ? 0.0F : levels[own * other % levels.size()];
        };
        const float below = ucm2(2 * row + 2, 2 * col + 1) = border(tile(row + 1, col, 12, 0));
        const float right = ucm2(2 * row + 1, 2 * col + 2) = border(tile(row, col + 1, 12, 0));
        contours(row, col) = std::max(below, right);
        noise(row, col) = (random() % 1000) / 1000.0F;
      }
    }
  }
};

void score_boundaries(benchmark::State& state, Grid<float> Example::* map) {
  const Example example;
  const std::vector<Mask> truths(example.outlines.begin(), example.outlines.end());
  Workers workers;
  for ([[maybe_unused]] auto _ : state) {
    const auto counts =
        metrics::count_boundary_matches(example.*map, truths, example.thresholds, 4.34, workers);
    state.counters["recall"] = static_cast<double>(counts[49].recalled) / counts[49].drawn;
  }
}
BENCHMARK_CAPTURE(score_boundaries, contours, &Example::contours)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(score_boundaries, noise, &Example::noise)->Unit(benchmark::kMillisecond);

void score_regions(benchmark::State& state) {
  const Example example;
  const std::vector<metrics::LabelMap> truths(example.labels.begin(), example.labels.end());
  Workers workers;
  for ([[maybe_unused]] auto _ : state) {
    state.counters["best_covering"] =
        metrics::score_hierarchy(example.ucm2, example.thresholds, truths, workers).best_covering;
  }
}
BENCHMARK(score_regions)->Unit(benchmark::kMillisecond);

}  // namespace
