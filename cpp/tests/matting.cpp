#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>

#include "figureground/matting/matting.hpp"
#include "figureground/video/flow.hpp"
#include "helpers.hpp"

using namespace figureground;
using testing::noise;

TEST_CASE("a ramp between two colours is matted as that ramp") {
  Workers workers(2);
  const Shape shape{50, 70};
  const auto truth = [](Index col) { return std::clamp((col - 25) / 20.0F, 0.0F, 1.0F); };
  Grid<std::uint8_t> image(shape, 3);
  Grid<std::uint8_t> trimap(shape);
  for (Index p = 0; p < shape.rows * shape.cols; ++p) {
    const Index col = p % shape.cols;
    image[3 * p] = static_cast<std::uint8_t>(20 + 200 * truth(col));
    image[3 * p + 1] = 90;
    image[3 * p + 2] = static_cast<std::uint8_t>(220 - 200 * truth(col));
    trimap[p] = 128;
    if (col < 20) trimap[p] = 0;
    if (col > 50) trimap[p] = 255;
  }
  const Grid<float> alpha = solve_matte(image, trimap, workers);
  for (Index col = 0; col < shape.cols; ++col) CHECK(std::abs(alpha(25, col) - truth(col)) < 0.08F);
}

TEST_CASE("flow finds a step that it was told to expect") {
  Workers workers(2);
  const Shape shape{61, 83};
  const Grid<float> values = noise(shape, 3);
  Grid<std::uint8_t> before(shape, 3);
  Grid<std::uint8_t> after(shape, 3);
  for (Index i = 0; i < before.size(); ++i) before[i] = static_cast<std::uint8_t>(255 * values[i]);
  for (Index i = 0; i < after.size(); ++i) after[i] = before[(i + 12) % before.size()];
  const Grid<float> flow = backward_flow(after, before, 0, 4, workers);
  CHECK(flow(30, 40, 0) == 0);
  CHECK(flow(30, 40, 1) == 4);
  CHECK(flow(30, 40, 2) == 0);
}
