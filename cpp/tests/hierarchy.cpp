#include "figureground/hierarchy/enlarge.hpp"
#include "figureground/hierarchy/regroup.hpp"
#include "figureground/hierarchy/spectral_contours.hpp"
#include "figureground/hierarchy/watershed.hpp"
#include "helpers.hpp"

using namespace figureground;
using namespace figureground::testing;

namespace {

Grid<std::uint8_t> noisy_colours(Shape shape) {
  Grid<std::uint8_t> rgb(shape, 3);
  std::ranges::transform(noise(shape, 3).values(), rgb.row(0), [](float v) { return 255 * v; });
  return rgb;
}

// Every kernel in turn, from eigenvectors to a hierarchy of twice the size.
Hierarchy enlarged_hierarchy(Shape shape, Workers& workers) {
  Grid<std::complex<float>> vectors(shape, 3);
  std::ranges::copy(noise(shape, 3).values(), vectors.row(0));
  Grid<float> contours = spectral_contours(vectors, std::array{0.F, 1.F, 2.F}, 8, {}, workers);
  mix_contours(noise(shape, 8), contours, 0.3F, 0.5F, workers);
  const Hierarchy small = owt_ucm(contours, {}, 10, workers);
  return enlarge({noisy_colours(shape), small.leaves, noise(shape), small.tree},
                 noisy_colours({2 * shape.rows, 2 * shape.cols}), {}, workers)
      .hierarchy;
}

}  // namespace

TEST_CASE("sPb of a ramp is its slope in each direction") {
  Workers workers;
  Grid<std::complex<float>> ramp({9, 9});
  for (Index p = 0; p < ramp.size(); ++p) ramp[p] = std::polar<float>(p % 9, 1);
  const Grid<float> found = spectral_contours(ramp, std::array{3.0F}, 4, {}, workers);
  CHECK(found(4, 4, 0) == doctest::Approx(3));
  CHECK(found(4, 4, 1) == doctest::Approx(3 / std::sqrt(2)));
  CHECK(found(4, 4, 2) == doctest::Approx(0));
}

TEST_CASE("a plateau drains to its nearest exit, and a mask parts basins") {
  Workers workers;
  const auto surface = grid_of<float>({1, 9}, {0, 5, 5, 5, 5, 1, 1, 1, 1});
  const auto mask = grid_of<std::uint8_t>({1, 9}, {1, 1, 1, 1, 1, 1, 1, 0, 1});
  CHECK(listed(watershed(surface, mask, workers).labels) == std::vector{1, 1, 1, 2, 2, 2, 2, 0, 3});
}

TEST_CASE("an island's outline is one arc") {
  Workers workers;
  const auto labels = grid_of<Label>({3, 4}, {1, 1, 1, 1, 1, 2, 2, 1, 1, 1, 1, 1});
  const auto arcs = weigh_arcs(labels, Grid<float>({3, 4}, 8, 0.5F), workers);
  REQUIRE(arcs.size() == 1);
  CHECK(arcs[0].cracks == 6);
  CHECK(arcs[0].strength == 0.5F);
}

TEST_CASE("regions are split, measured and found to touch") {
  Workers workers;
  auto labels = grid_of<Label>({2, 3}, {7, 4, 4, 0, 7, 7});
  CHECK(split_connected(labels, workers) == std::vector{0, 7, 4, 7});
  CHECK(listed(labels) == std::vector{1, 2, 2, 0, 3, 3});
  const auto values = grid_of<float>({2, 3}, {1, 2, 3, 4, 5, 6});
  CHECK(listed(region_sums<float>(labels, 3, values, workers)) ==
        std::vector<double>{1, 4, 1, 1, 2, 5, 2, 11});
  const auto borders = find_borders(labels, workers);
  REQUIRE(borders.size() == 2);
  CHECK(std::tuple(borders[1].a, borders[1].b, borders[1].cracks) == std::tuple(2, 3, 2.0F));
}

TEST_CASE("borders that join are averaged by length, or else the weaker counts") {
  Workers workers;
  const std::vector<Border> borders{{1, 2, 1, 0.125F}, {1, 3, 3, 0.25F}, {2, 3, 1, 0.75F}};
  const MergeTree tree = merge_by_mean(std::vector<double>(5, 1), borders, 0, workers);
  CHECK(tree.children == std::vector{0, 1, 2, 4});
  CHECK(tree.levels == std::vector{0.125F, 0.375F});
  CHECK(merge_by_minimum(4, borders, workers).levels == std::vector{0.125F, 0.25F});

  const Ultrametric metric(tree);
  CHECK(metric.level(3, 1) == 0.375F);
  CHECK(metric.level(3, 4) == 1);
  CHECK(metric.regions_after(1) == std::vector{0, 1, 1, 2, 3});
  CHECK_THROWS_AS(Ultrametric({2, {0, 0}, {0.5F}}), std::invalid_argument);
}

TEST_CASE("regrouping merges first what its weights call alike") {
  Workers workers;
  // By strength, leaves 2 and 3 merge first; but 1 and 2 have the same lightness.
  const auto leaves = grid_of<Label>({1, 3}, {1, 2, 3});
  const auto lightness = grid_of<float>({1, 3}, {20, 20, 84});
  const Grid<float> flat(leaves.shape, 1, 0.5F);
  const MergeTree tree{3, {1, 2, 0, 3}, {0.25F, 0.5F}};
  constexpr Index kRow = kBorderFeatures + 1;
  constexpr Index kLightnessGap = 6;  // the feature that is √|ΔL|
  std::vector<float> weights((kHiddenUnits + 1) * kRow + kHiddenUnits);
  weights[kHiddenUnits * kRow + kLightnessGap] = 0.125F;

  const MergeTree found =
      regroup(leaves, tree, {lightness, flat, flat, flat, flat, flat}, weights, workers);
  CHECK(Ultrametric(found).level(1, 2) == doctest::Approx(0.5));
  CHECK(Ultrametric(found).level(2, 3) == doctest::Approx(1 / (1 + std::exp(-1))));
}

TEST_CASE("hierarchies of any shape are connected, complete, and survive ucm2") {
  Workers workers;
  for (const Shape shape : kDegenerateShapes) {
    Hierarchy whole = enlarged_hierarchy(shape, workers);
    CHECK(std::ssize(whole.tree.levels) == whole.tree.leaves - 1);
    CHECK(std::ranges::is_sorted(whole.tree.levels));
    const Grid<float> ucm2 = to_ucm2(whole.leaves, whole.tree, workers);
    const Hierarchy again = from_ucm2(ucm2, workers);
    CHECK((listed(to_ucm2(again.leaves, again.tree, workers)) == listed(ucm2)));
    CHECK(std::ssize(split_connected(whole.leaves, workers)) == whole.tree.leaves + 1);
  }
}

TEST_CASE("hierarchies have the same bits for any number of threads") {
  check_same_for_any_threads([](Workers& w) {
    const Hierarchy whole = enlarged_hierarchy(kSeveralTasks, w);
    return std::tuple(listed(whole.leaves), whole.tree.children,
                      listed(corner_levels(whole.leaves, whole.tree, w)));
  });
}
