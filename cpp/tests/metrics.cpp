#include <doctest/doctest.h>

#include <array>
#include <cmath>
#include <random>
#include <stdexcept>

#include "figureground/metrics/boundaries.hpp"
#include "figureground/metrics/matching.hpp"
#include "figureground/metrics/order.hpp"
#include "figureground/metrics/regions.hpp"
#include "figureground/metrics/thinning.hpp"

using namespace figureground;
using namespace figureground::metrics;

namespace {

Grid<std::uint8_t> scatter(Shape shape, unsigned one_in, std::mt19937& random) {
  Grid<std::uint8_t> flags(shape);
  for (std::uint8_t& flag : flags.values()) flag = random() % one_in == 0;
  return flags;
}

double distance(Index a, Index b, Index cols) {
  const Index down = a / cols - b / cols, across = a % cols - b % cols;
  return std::hypot(down, across);
}

}  // namespace

TEST_CASE("a bar thins to its middle row") {
  Workers workers;
  Grid<std::uint8_t> bar({5, 100}, 1, 1);
  const auto lines = thin(bar, workers);
  for (Index row = 0; row < 5; ++row) {
    for (Index col = 2; col < 98; ++col) CHECK(lines(row, col) == (row == 2));
  }
}

TEST_CASE("a matching gives up a short pair to make two") {
  Workers workers;
  const std::array<std::uint8_t, 3> a{1, 1, 0}, b{0, 1, 1};
  CHECK(match_pixels({a.data(), {1, 3}}, {b.data(), {1, 3}}, 1, workers) ==
        std::vector<Index>{0, 1, 1, 2});
}

TEST_CASE("as candidates come and go, the matching stays as good as a fresh one") {
  Workers workers;
  std::mt19937 random(1);
  const Shape shape{20, 30};
  const auto targets = scatter(shape, 5, random);
  const PixelSet everywhere(Grid<std::uint8_t>(shape, 1, 1));
  Matcher matcher(everywhere, targets, 3, workers);
  Grid<std::uint8_t> present(shape, 1, 0), matched(shape, 1, 0);

  for (int round = 0; round < 60; ++round) {
    std::vector<std::int32_t> changes, flipped;
    for (std::int32_t pixel = 0; pixel < shape.pixels(); ++pixel) {
      if (random() % (present[pixel] != 0 ? 4 : 16) != 0) continue;
      changes.push_back(pixel);
      present[pixel] ^= 1;
    }
    matcher.toggle(changes, flipped);
    for (const std::int32_t pixel : flipped) matched[pixel] ^= 1;

    Index pairs = 0;
    double length = 0, fresh_length = 0;
    for (std::int32_t pixel = 0; pixel < shape.pixels(); ++pixel) {
      const Index partner = matcher.partner(pixel);
      REQUIRE((partner != Matcher::kNone) == (matched[pixel] != 0));
      if (partner == Matcher::kNone) continue;
      ++pairs;
      length += distance(pixel, partner, shape.cols);
    }
    const auto fresh = match_pixels(present, targets, 3, workers);
    for (std::size_t i = 0; i < fresh.size(); i += 2) {
      fresh_length += distance(fresh[i], fresh[i + 1], shape.cols);
    }
    CHECK(2 * pairs == std::ssize(fresh));
    CHECK(length == doctest::Approx(fresh_length).epsilon(1e-3));
  }
}

TEST_CASE("boundary scoring can be cancelled") {
  Workers workers(1, [] { throw std::runtime_error("cancelled"); });
  const Grid<float> strength({64, 64}, 1, 1.0F);
  const Grid<std::uint8_t> drawn(strength.shape, 1, 1);
  const std::array<Mask, 1> truths{drawn};
  const auto score_until_polled = [&] {
    for (int i = 0; i < 100'000; ++i) {
      count_boundary_matches(strength, truths, std::array{0.5F}, 2, workers);
    }
  };
  CHECK_THROWS_AS(score_until_polled(), std::runtime_error);
}

TEST_CASE("a hierarchy of four pixels in a row") {
  Workers workers;
  Grid<float> ucm2({3, 9}, 1, 0.0F);
  ucm2(1, 2) = 0.25F;
  ucm2(1, 4) = 0.75F;
  const std::array<Label, 4> halves{1, 1, 2, 2};
  const std::array<LabelMap, 1> truths{LabelMap{halves.data(), {1, 4}}};
  const auto scores = score_hierarchy(ucm2, std::array{0.1F, 0.25F, 0.9F}, truths, workers);
  CHECK(scores.covering == std::vector{0.75, 1.0, 0.5});
  CHECK(scores.variation == std::vector{0.5, 0.0, 1.0});
  CHECK(scores.rand[0] == doctest::Approx(5.0 / 6));
  CHECK(scores.rand[2] == doctest::Approx(2.0 / 6));
}

TEST_CASE("regions vote with their medians") {
  Workers workers;
  const std::array<double, 5> order{1, 2, 90, 3, 4};
  const std::array<Label, 5> regions{1, 1, 1, 2, 2};
  const std::array<std::uint8_t, 5> marked{0, 0, 0, 1, 0};
  const Shape shape{1, 5};
  const Votes votes = count_ordered_pairs({order.data(), shape}, {regions.data(), shape},
                                          {marked.data(), shape}, workers);
  CHECK(votes.right == 1);
  CHECK(votes.total == 1);
}
