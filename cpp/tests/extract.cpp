#include <doctest/doctest.h>

#include <array>
#include <cmath>
#include <random>

#include "figureground/extract/guided.hpp"
#include "figureground/extract/kde.hpp"
#include "figureground/extract/matte.hpp"
#include "figureground/extract/specks.hpp"
#include "figureground/extract/tiles.hpp"
#include "figureground/extract/upsampling.hpp"
#include "figureground/graph/region_graph.hpp"

using namespace figureground;

namespace {

bool in_disc(Index pixel, Index side) {
  return std::hypot(pixel / side - side / 2, pixel % side - side / 2) < 0.3 * side;
}

Grid<std::uint8_t> noisy_disc(Index side) {
  std::mt19937 random(0);
  Grid<std::uint8_t> image({side, side}, 3);
  for (Index i = 0; i < side * side; ++i) {
    const auto colour = in_disc(i, side) ? std::array{190, 90, 30} : std::array{40, 90, 170};
    for (int k = 0; k < 3; ++k) image[3 * i + k] = colour[k] + random() % 30;
  }
  return image;
}

}  // namespace

TEST_CASE("the binned density is the direct sum over the samples") {
  std::mt19937 random(1);
  const auto uniform = [&] { return static_cast<float>(random() % 1000) / 1000; };
  ColourModel model{{}, {}, {0.03F, 0.04F, 0.08F}};
  for (int i = 0; i < 3000; ++i) {
    model.colours.push_back({0.2F + 0.3F * uniform(), 0.3F + 0.2F * uniform(), uniform()});
    model.figure.push_back(model.colours.back()[2] * uniform());
  }
  const ColourDensity density(model);
  for (int query = 0; query < 50; ++query) {
    const Rgs at = model.colours[query];
    std::array<double, 2> sums{};
    std::array<double, 2> masses{};
    for (std::size_t i = 0; i < model.colours.size(); ++i) {
      double kernel = 1;
      for (int j = 0; j < 3; ++j) {
        kernel *= std::exp(-0.5 * std::pow((at[j] - model.colours[i][j]) / model.bandwidth[j], 2));
      }
      const std::array<double, 2> weights{model.figure[i], 1 - model.figure[i]};
      for (int side = 0; side < 2; ++side) {
        sums[side] += weights[side] * kernel;
        masses[side] += weights[side];
      }
    }
    CHECK(density.at(at).figure / (sums[0] / masses[0]) == doctest::Approx(1).epsilon(0.05));
    CHECK(density.at(at).ground / (sums[1] / masses[1]) == doctest::Approx(1).epsilon(0.05));
  }
  CHECK(density.at({1, 0, 0.5F}).ground == 0);
}

TEST_CASE("significance is one bit for two equal classes apart, and none for the same colours") {
  ColourModel model{{}, {}, {0.01F, 0.01F, 0.01F}};
  for (int i = 0; i < 100; ++i) {
    model.colours.push_back({0.3F, 0.3F, i % 2 == 0 ? 0.2F : 0.8F});
    model.figure.push_back(static_cast<float>(i % 2));
  }
  CHECK(significance(model, ColourDensity(model)) == doctest::Approx(1).epsilon(0.01));
  std::ranges::fill(model.figure, 0.3F);
  CHECK(significance(model, ColourDensity(model)) == doctest::Approx(0).epsilon(0.001));
}

TEST_CASE("the loop finds a disc, and the same one on any number of threads") {
  const Index side = 150;
  const auto image = noisy_disc(side);
  Grid<std::uint8_t> hints(image.shape, 1, kFree);
  const std::array scales{0.4F, 0.6F};
  const auto find = [&](int threads) {
    Workers workers(threads);
    return extract_kde(Sampler(image, hints, 7), {75, 75, 75, 75}, scales, {}, {}, workers);
  };
  const auto one = find(1);
  Index wrong = 0;
  for (Index i = 0; i < side * side; ++i) {
    wrong += static_cast<Index>((one.assignment.figure[i] > 0.5F) != in_disc(i, side));
  }
  CHECK(wrong < 100);
  CHECK(one.assignment.rounds < Stopping{}.most_rounds);
  const auto three = find(3);
  CHECK(std::ranges::equal(one.assignment.figure.values(), three.assignment.figure.values()));
}

TEST_CASE("links carry the length, contour and ownership of their boundaries") {
  // 1 1 2 2
  // 1 1 2 2, with a contour that the right side owns
  const std::array<Label, 8> basins{1, 1, 2, 2, 1, 1, 2, 2};
  const std::array<float, 8> contours{0, 0.8F, 0.1F, 0, 0, 0.2F, 0.4F, 0};
  Grid<float> ownership({2, 4}, 2, 0.0F);
  for (Index i = 0; i < 8; ++i) ownership[2 * i + 1] = 0.5F;
  Workers workers;
  const ConstView<Label> regions{basins.data(), {2, 4}};
  const ConstView<float> edges{contours.data(), {2, 4}};
  const auto links = region_links(regions, edges, ownership, 0.5F, {.distances = {1}}, workers);
  REQUIRE(links.size() == 1);
  CHECK(links[0].length == 2);
  CHECK(links[0].contour == doctest::Approx(1.2));
  CHECK(links[0].ownership == doctest::Approx(-1));
  CHECK(links[0].weight.imag() < 0);
  CHECK(region_graph(links, 2).weights[1] == std::conj(links[0].weight));
  CHECK(tiled_basins(regions, edges, 4, workers).count == 2);
  CHECK(tiled_basins(regions, edges, 1, workers).count == 8);
}

TEST_CASE("specks and pinholes go, and larger pieces stay") {
  Grid<std::uint8_t> mask({1, 14});
  std::ranges::copy(std::array{1, 0, 0, 0, 1, 1, 1, 0, 1, 1, 0, 0, 1, 1}, mask.row(0));
  Workers workers;
  remove_specks(mask, 2, workers);
  CHECK(std::ranges::equal(mask.values(), std::array{0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 0, 0, 1, 1}));
}

TEST_CASE("the guided E step balances evidence against affinity") {
  // With unit areas and affinity, (x0 - 3)² + (x1 + 3)² + (x0 - x1)² is least at x = (1, -1).
  Grid<std::uint8_t> image({1, 2}, 3, 128);
  const Grid<std::uint8_t> hints({1, 2}, 1, kFree);
  const Grid<float> detail({1, 2}, 1, 0.0F);
  const std::array<Label, 2> regions{0, 1};
  std::vector<RegionPair> links{{0, 1}};
  const std::array affinity{1.0F};
  const std::array evidence{3.0F, -3.0F};
  const Guidance guidance{{regions.data(), {1, 2}}, links, affinity, evidence, detail, 0, 0, 1e6F};
  Workers workers;
  Sampler sampler(image, hints, 0);
  const Assignment result = extract_guided(sampler, guidance, {}, workers);
  CHECK(result.figure[0] == doctest::Approx(1 / (1 + std::exp(-1.0))).epsilon(1e-3));
  CHECK(result.figure[1] == doctest::Approx(1 / (1 + std::exp(1.0))).epsilon(1e-3));

  links[0][1] = 2;
  CHECK_THROWS_AS(extract_guided(sampler, guidance, {}, workers), std::invalid_argument);
}

TEST_CASE("upsampling puts the outline where the fine image has it") {
  const Index side = 201;
  const auto fine = noisy_disc(side);
  Workers workers(2);
  const auto coarse = halve(fine, workers);
  REQUIRE(coarse.shape == Shape{101, 101});
  Grid<float> figure(coarse.shape);
  for (Index i = 0; i < figure.size(); ++i) figure[i] = coarse[3 * i] > 130 ? 1 : 0;
  const auto result = upsample_along_edges(figure, coarse, fine, 0.5F, 0.5F, workers);
  Index wrong = 0;
  for (Index i = 0; i < result.size(); ++i) {
    wrong += static_cast<Index>((result[i] > 0.5F) != in_disc(i, side));
  }
  CHECK(wrong == 0);
  const auto mask = upsample_to_mask(figure, coarse, fine, 0.5F, 0.5F, workers);
  CHECK(std::ranges::equal(mask.values(), result.values(), {}, {},
                           [](float p) { return p > 0.5F ? 1 : 0; }));
}

TEST_CASE("a mixed pixel gets its share as alpha, and the figure's colour") {
  Grid<std::uint8_t> image({16, 32}, 3, 0);
  Grid<std::uint8_t> mask(image.shape);
  for (Index i = 0; i < mask.size(); ++i) {
    const Index col = i % 32;
    const int red = col < 16 ? 200 : (col == 16 ? 50 : 0);
    image[3 * i] = red;
    image[3 * i + 2] = 200 - red;
    mask[i] = col < 16 ? 1 : 0;
  }
  Workers workers(2);
  const auto rgba = cut_out(image, mask, {}, workers);
  CHECK(rgba(8, 15, 3) == 255);
  CHECK(std::abs(rgba(8, 16, 3) - 64) < 8);
  CHECK(rgba(8, 16, 0) > 190);
  CHECK(rgba(8, 16, 2) < 10);
  for (int k = 0; k < 4; ++k) CHECK(rgba(8, 17, k) == 0);
}
