#include "figureground/video/flow.hpp"

#include <array>
#include <cmath>

#include "figureground/extract/upsampling.hpp"

namespace figureground {
namespace {

constexpr Index kBlock = 6;      // pixels to a side
constexpr Index kStride = 3;     // between the blocks' centres
constexpr Index kCoarsest = 24;  // pixels to a side, at the most
constexpr int kFirstReach = 4;   // of the full search on the coarsest octave
constexpr int kChangeCost = 96;  // a grey level at each pixel: what another step must gain

struct Step {
  int down;
  int right;
  bool operator==(const Step&) const = default;
};

class Matcher {
 public:
  Matcher(ConstView<std::uint8_t> current, ConstView<std::uint8_t> previous)
      : current_(current), previous_(previous) {}

  // The sum of absolute differences. A block that would leave an image slides back in.
  [[nodiscard]] int cost(Index row, Index col, Step step) const {
    const auto corner = [](ConstView<std::uint8_t> image, Index r, Index c) {
      return &image(std::clamp<Index>(r - kBlock / 2, 0, image.rows() - kBlock),
                    std::clamp<Index>(c - kBlock / 2, 0, image.cols() - kBlock));
    };
    const std::uint8_t* a = corner(current_, row, col);
    const std::uint8_t* b = corner(previous_, row + step.down, col + step.right);
    int sum = 0;
    for (Index r = 0; r < kBlock; ++r, a += 3 * current_.cols(), b += 3 * current_.cols()) {
#pragma omp simd reduction(+ : sum)
      for (Index i = 0; i < 16; ++i) sum += std::abs(a[i] - b[i]);  // all but two of its bytes
    }
    return sum;
  }

  // The best of `guesses`, then the best within `reach` of that.
  [[nodiscard]] Step best(Index row, Index col, std::span<const Step> guesses, int reach) const {
    Step found = guesses.front();
    int least = cost(row, col, found) - kChangeCost;
    const auto attempt = [&](Step step) {
      if (const int here = step == found ? least : cost(row, col, step); here < least) {
        least = here;
        found = step;
      }
    };
    for (const Step guess : guesses) attempt(guess);
    const Step start = found;
    for (int down = -reach; down <= reach; ++down) {
      for (int right = -reach; right <= reach; ++right)
        attempt({start.down + down, start.right + right});
    }
    return found;
  }

 private:
  ConstView<std::uint8_t> current_;
  ConstView<std::uint8_t> previous_;
};

Step clamped_at(const Grid<Step>& steps, Index row, Index col) {
  return steps(std::clamp<Index>(row, 0, steps.rows() - 1),
               std::clamp<Index>(col, 0, steps.cols() - 1));
}

Grid<Step> median_filtered(const Grid<Step>& steps, Workers& workers) {
  Grid<Step> result(steps.shape);
  workers.for_rows(steps.rows(), 16 * steps.cols(), [&](Index row) {
    for (Index col = 0; col < steps.cols(); ++col) {
      const auto median = [&](int Step::* part) {
        const auto middle = [](int a, int b, int c) {
          return std::clamp(c, std::min(a, b), std::max(a, b));
        };
        const auto line = [&](Index r) {
          return middle(clamped_at(steps, r, col - 1).*part, clamped_at(steps, r, col).*part,
                        clamped_at(steps, r, col + 1).*part);
        };
        return middle(line(row - 1), line(row), line(row + 1));
      };
      result(row, col) = {median(&Step::down), median(&Step::right)};
    }
  });
  return result;
}

// A step for each block.
Grid<Step> block_steps(ConstView<std::uint8_t> current, ConstView<std::uint8_t> previous,
                       float down, float right, Workers& workers) {
  const bool coarsest = std::min(current.rows(), current.cols()) <= kCoarsest;
  const Grid<Step> coarse = coarsest
                                ? Grid<Step>({1, 1}, 1, {})
                                : block_steps(halve(current, workers), halve(previous, workers),
                                              down / 2, right / 2, workers);
  const Matcher matcher(current, previous);
  const Step expected{static_cast<int>(std::lround(down)), static_cast<int>(std::lround(right))};
  Grid<Step> steps(
      {Workers::chunks(current.rows(), kStride), Workers::chunks(current.cols(), kStride)});
  workers.for_rows(steps.rows(), 32 * steps.cols(), [&](Index row) {
    for (Index col = 0; col < steps.cols(); ++col) {
      const auto above = [&](Index r, Index c) {
        const Step step = clamped_at(coarse, row / 2 + r, col / 2 + c);
        return Step{2 * step.down, 2 * step.right};
      };
      const std::array guesses{
          above(0, 0), above(-2, 0), above(2, 0), above(0, -2),
          above(0, 2), expected,     Step{},      col > 0 ? steps(row, col - 1) : Step{}};
      steps(row, col) =
          matcher.best(row * kStride + 1, col * kStride + 1, guesses, coarsest ? kFirstReach : 1);
    }
  });
  return median_filtered(steps, workers);
}

}  // namespace

Grid<float> backward_flow(ConstView<std::uint8_t> current, ConstView<std::uint8_t> previous,
                          float down, float right, Workers& workers) {
  require(current.channels == 3 && previous.is(current.shape, 3),
          "expected two RGB images of one shape");
  require(std::min(current.rows(), current.cols()) >= kBlock, "the images are too small");
  require(std::abs(down) + std::abs(right) < 1e6F, "the expected step must be finite");
  const Grid<Step> steps = block_steps(current, previous, down, right, workers);
  const Matcher matcher(current, previous);
  Grid<float> flow(current.shape, 3);
  workers.for_rows(steps.rows(), 16 * steps.cols(), [&](Index row) {
    for (Index col = 0; col < steps.cols(); ++col) {
      const Step step = steps(row, col);
      const float left =
          matcher.cost(row * kStride + 1, col * kStride + 1, step) / (16.0F * kBlock);
      const std::array<float, 3> values{1.0F * step.down, 1.0F * step.right, left};
      for (Index r = row * kStride; r < std::min((row + 1) * kStride, flow.rows()); ++r) {
        for (Index c = col * kStride; c < std::min((col + 1) * kStride, flow.cols()); ++c) {
          std::ranges::copy(values, &flow(r, c));
        }
      }
    }
  });
  return flow;
}

}  // namespace figureground
