// Inputs and checks that several files of tests share.
#pragma once

#include <doctest/doctest.h>

#include <array>
#include <cmath>
#include <random>
#include <vector>

#include "figureground/core/grid.hpp"
#include "figureground/core/workers.hpp"

namespace figureground::testing {

constexpr std::array<Shape, 5> kDegenerateShapes{{{1, 1}, {1, 70}, {70, 1}, {2, 2}, {3, 130}}};
constexpr Shape kSeveralTasks{131, 140};

inline Grid<float> noise(Shape shape, Index channels = 1) {
  std::minstd_rand random(channels);
  Grid<float> grid(shape, channels);
  for (float& value : grid.values()) value = static_cast<float>(random() % 4096) / 4096;
  return grid;
}

template <class T>
Grid<T> grid_of(Shape shape, const std::vector<T>& values) {
  Grid<T> grid(shape);
  REQUIRE(std::ssize(values) == grid.size());
  std::ranges::copy(values, grid.row(0));
  return grid;
}

template <class T>
std::vector<T> listed(const Grid<T>& grid) {
  return {grid.data, grid.data + grid.size()};
}

inline bool all_finite(const Grid<float>& grid) {
  return std::ranges::all_of(grid.values(), [](float value) { return std::isfinite(value); });
}

// `work(workers)` must return something that can be compared.
template <class Work>
void check_same_for_any_threads(const Work& work) {
  Workers one;
  const auto expected = work(one);
  for (const int threads : {2, 5}) {
    Workers several(threads);
    CHECK((work(several) == expected));
  }
}

}  // namespace figureground::testing
