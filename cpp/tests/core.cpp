#include <atomic>
#include <numeric>

#include "figureground/core/disjoint_sets.hpp"
#include "figureground/core/fill.hpp"
#include "figureground/core/filters.hpp"
#include "helpers.hpp"

using namespace figureground;
using namespace figureground::testing;

static_assert(std::is_convertible_v<Grid<int>&, GridView<int>>);
static_assert(!std::is_convertible_v<const Grid<int>&, GridView<int>>);
static_assert(std::is_same_v<decltype(std::declval<const Grid<int>&>()(0, 0)), const int&>);

TEST_CASE("each task runs once, in a slot of its own, also in nested loops") {
  for (const int threads : {1, 2, 5}) {
    Workers workers(threads);
    std::vector<int> runs(1000);
    std::vector<int> per_slot(threads);
    for (int round = 0; round < 20; ++round) {
      workers.for_each(10, [&](Index outer) {
        workers.for_chunks(100, 7, [&](Index begin, Index end) {
          for (Index i = begin; i < end; ++i) ++runs[100 * outer + i];
        });
        ++per_slot.at(workers.slot());
      });
    }
    CHECK(std::ranges::count(runs, 20) == 1000);
    CHECK(std::accumulate(per_slot.begin(), per_slot.end(), 0) == 200);
  }
  CHECK_THROWS_AS(Workers(0), std::invalid_argument);
}

TEST_CASE("a task's exception reaches the caller, and the pool goes on working") {
  for (const int threads : {1, 2, 5}) {
    Workers workers(threads);
    const auto fail = [](Index i) { require(i != 37, "task 37"); };
    CHECK_THROWS_WITH(workers.for_each(100, fail), "task 37");
    std::atomic<Index> sum = 0;
    workers.for_each(100, [&](Index i) { sum += i; });
    CHECK(sum == 4950);
  }
}

TEST_CASE("the poll cancels tasks that would never end") {
  for (const int threads : {1, 2, 5}) {
    Workers workers(threads, [] { throw std::runtime_error("cancelled"); });
    const auto endless = [&](Index) {
      while (true) workers.check();
    };
    CHECK_THROWS_WITH(workers.for_each(8, endless), "cancelled");
  }
}

TEST_CASE("buffers are aligned, and one that is too large throws") {
  for (const Index size : {1, 1000, 300'000, 1'100'000}) {
    const Buffer<float> buffer(size, 2);
    CHECK(reinterpret_cast<std::uintptr_t>(buffer.data()) % 64 == 0);
    CHECK(buffer.back() == 2);
  }
  CHECK_THROWS(Grid<float>({Index{1} << 31, Index{1} << 31}));
}

TEST_CASE("a set's root is its smallest item") {
  DisjointSets sets(6);
  CHECK(sets.unite(5, 3) == 3);
  CHECK(sets.unite(1, 5) == 1);
  CHECK(sets.find(3) == 1);
  CHECK(sets.find(4) == 4);
}

TEST_CASE("masked pixels take the nearest kept value") {
  Workers workers;
  const auto image = grid_of<std::uint8_t>({2, 4}, {1, 2, 3, 4, 5, 6, 7, 8});
  const auto mask = grid_of<std::uint8_t>({2, 4}, {1, 0, 0, 0, 0, 0, 0, 1});
  CHECK(listed(fill_masked(image, mask, workers)) ==
        std::vector<std::uint8_t>{1, 1, 8, 8, 1, 1, 8, 8});
}

TEST_CASE("a separable filter is the direct sum, with the border repeated") {
  Workers workers;
  const std::array down{1.0F, -2.0F, 0.5F};
  const std::array across{0.1F, 0.2F, 0.3F, 0.4F, 0.5F};
  for (const Shape shape : kDegenerateShapes) {
    const Grid<float> image = noise(shape, 3);
    const Grid<float> result = separable_filter(image, down, across, workers);
    for (Index i = 0; i < image.size(); ++i) {
      float sum = 0;
      for (Index tap = 0; tap < 15; ++tap) {
        const Index row = std::clamp<Index>(i / 3 / shape.cols + tap / 5 - 1, 0, shape.rows - 1);
        const Index col = std::clamp<Index>(i / 3 % shape.cols + tap % 5 - 2, 0, shape.cols - 1);
        sum += down[tap / 5] * across[tap % 5] * image(row, col, i % 3);
      }
      CHECK(result[i] == doctest::Approx(sum));
    }
  }
}

TEST_CASE("Gaussian taps measure a parabola's value, slope and curvature") {
  const auto response = [](int derivative) {
    const auto taps = gaussian_taps(2, derivative);
    double sum = 0;
    for (Index i = 0, x = -std::ssize(taps) / 2; i < std::ssize(taps); ++i, ++x) {
      sum += taps[i] * (100 + 3 * x + 0.01 * x * x);
    }
    return sum;
  };
  CHECK(response(0) == doctest::Approx(100).epsilon(1e-3));
  CHECK(response(1) == doctest::Approx(3).epsilon(1e-3));
  CHECK(std::abs(response(2) - 0.02) < 0.002);
}

TEST_CASE("resizing interpolates between pixel centres") {
  Workers workers;
  CHECK(listed(resize(grid_of<float>({1, 2}, {0, 4}), {1, 4}, workers)) ==
        std::vector<float>{0, 1, 3, 4});
}

TEST_CASE("filters give the same bits for any number of threads") {
  const Grid<float> image = noise(kSeveralTasks, 9);
  check_same_for_any_threads([&](Workers& w) {
    return listed(channel_maximum(resize(gaussian_blur(image, 1, w), {150, 170}, w), w));
  });
}
