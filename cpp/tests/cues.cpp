#include <numbers>
#include <numeric>

#include "figureground/cues/colour.hpp"
#include "figureground/cues/geometric_blur.hpp"
#include "figureground/cues/multiscale.hpp"
#include "figureground/cues/orientation.hpp"
#include "figureground/cues/textons.hpp"
#include "helpers.hpp"

using namespace figureground;
using namespace figureground::testing;

namespace {

// Half the χ² distance between the halves of a disc, for values that are whole bin numbers.
double direct_gradient(const Grid<float>& values, Index row, Index col, int radius, Index k) {
  const double angle = std::numbers::pi * k / kOrientations;
  std::array<double, 4> excess{};
  std::array<double, 4> total{};
  for (int down = -radius; down <= radius; ++down) {
    for (int right = -radius; right <= radius; ++right) {
      const int square = down * down + right * right;
      if (square == 0 || square > radius * radius + 1) continue;
      const double side = right * std::cos(angle) + down * std::sin(angle);
      const auto bin = static_cast<Index>(values(row + down, col + right));
      excess[bin] += std::abs(side) < 1e-6 ? 0 : std::copysign(1, side);
      total[bin] += 1;
    }
  }
  double sum = 0;
  for (Index bin = 0; bin < 4; ++bin) sum += excess[bin] * excess[bin] / (total[bin] + 1e-9);
  return sum / std::accumulate(total.begin(), total.end(), 0.0);
}

// Every cue kernel in turn, as the classic model runs them.
Grid<float> shape_features(Shape shape, Workers& workers) {
  const Grid<float> weights({1, kGradients}, 1, 0.1F);
  const auto contours = multiscale_contours(noise(shape, 3), weights, {}, workers);
  const ThinContours thin = thin_contours(contours[0], workers);
  std::vector<Index> pixels;
  for (Index p = 0; p < shape.pixels(); p += 61) pixels.push_back(p);
  const Grid<float> shapemes =
      geometric_blur(thin.strength, thin.normal, std::span(pixels).first(1), workers);
  return shapeme_features(thin.strength, thin.normal, pixels, shapemes, workers);
}

}  // namespace

TEST_CASE("Lab of pure red") {
  Workers workers;
  Grid<float> red({1, 1}, 3, 0);
  red[0] = 1;
  const auto [lightness, a, b] = to_lab(red, workers);
  CHECK(lightness[0] == doctest::Approx(53.24).epsilon(1e-3));
  CHECK(a[0] == doctest::Approx(80.09).epsilon(1e-3));
  CHECK(b[0] == doctest::Approx(67.20).epsilon(1e-3));
}

TEST_CASE("half-disc gradients are the direct χ² distances") {
  Workers workers;
  Grid<float> values = noise({45, 80});
  for (float& value : values.values()) value = std::floor(4 * value);
  const std::array<Disc, 2> discs{{{0, 3}, {0, 5}}};
  const auto found = half_disc_gradients(values, {4, 0, 1, 0.5F}, discs, workers);
  for (Index row = 5; row < 40; row += 9) {
    for (Index col = 5; col < 75; col += 2) {
      for (Index i = 0; i < 2 * kOrientations; ++i) {
        const double direct = direct_gradient(values, row, col, discs[i % 2].radius, i / 2);
        CHECK(found[i % 2](row, col, i / 2) == doctest::Approx(direct));
      }
    }
  }
}

TEST_CASE("fitting parabolas leaves a parabola across the contour as it is") {
  Workers workers;
  Grid<float> gradient({15, 15}, kOrientations);
  for (Index i = 0; i < gradient.size(); ++i) {
    const Index down = i / kOrientations / 15 - 7;
    const Index right = i / kOrientations % 15 - 7;
    const double angle = std::numbers::pi * (i % kOrientations) / kOrientations;
    gradient[i] = 1 - 0.02 * std::pow(right * std::cos(angle) + down * std::sin(angle), 2);
  }
  const Grid<float> fitted = fit_parabolas(gradient, 5, workers);
  for (Index k = 0; k < kOrientations; ++k) CHECK(fitted(7, 7, k) == doctest::Approx(1));
}

TEST_CASE("a flat image has one texton, and noise has many") {
  Workers workers;
  Grid<float> lightness({30, 40}, 1, 60);
  const auto flat = listed(find_textons(lightness, {}, workers));
  CHECK(std::ranges::count(flat, flat[0]) == 1200);
  const auto rough = listed(find_textons(noise({30, 40}), {}, workers));
  CHECK(std::ranges::count(rough, rough[0]) < 300);
}

TEST_CASE("thinning keeps one pixel of a ridge's width") {
  Workers workers;
  Grid<float> ridge({15, 15});
  for (Index p = 0; p < ridge.size(); ++p) ridge[p] = 1.0F / (1 + std::abs(p / 15 - 7));
  const auto thin =
      thin_contours(orient(ridge, estimate_normals(ridge, workers), 0.7F, workers), workers);
  for (Index p = 0; p < ridge.size(); ++p) CHECK((thin.strength[p] > 0) == (p / 15 == 7));
  CHECK(thin.normal(7, 7) == doctest::Approx(std::numbers::pi / 2));
}

TEST_CASE("cues of degenerate shapes are finite") {
  Workers workers;
  for (const Shape shape : kDegenerateShapes) {
    CHECK(all_finite(shape_features(shape, workers)));
    CHECK(all_finite(estimate_normals(noise(shape), workers)));
  }
}

TEST_CASE("cues have the same bits for any number of threads") {
  check_same_for_any_threads([](Workers& w) { return listed(shape_features(kSeveralTasks, w)); });
  const Grid<float> edges = noise(kSeveralTasks);
  check_same_for_any_threads(
      [&](Workers& w) { return listed(orient(edges, estimate_normals(edges, w), 0.7F, w)); });
}
