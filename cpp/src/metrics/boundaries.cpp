#include "figureground/metrics/boundaries.hpp"

#include <algorithm>
#include <utility>

#include "figureground/metrics/matching.hpp"
#include "figureground/metrics/thinning.hpp"
#include "metrics/checks.hpp"

namespace figureground::metrics {
namespace {

// For each threshold, the items whose state differs from that at the next higher threshold.
using Changes = std::vector<std::vector<std::int32_t>>;

// The pixels that join or leave the thinned map as the threshold falls.
Changes sweep_thinned(ConstView<float> strength, std::span<const float> thresholds,
                      Workers& workers) {
  Changes arrivals(thresholds.size()), changes(thresholds.size());
  for (std::int32_t pixel = 0; pixel < strength.size(); ++pixel) {
    workers.check_every(pixel);
    if (strength[pixel] < thresholds.front()) continue;
    const auto above = std::ranges::upper_bound(thresholds, strength[pixel]);
    arrivals[above - thresholds.begin() - 1].push_back(pixel);
  }

  Bitmap kept(strength.shape), lines = kept, previous = kept;
  const auto cols = static_cast<std::int32_t>(strength.cols());
  for (Index step = std::ssize(thresholds) - 1; step >= 0; --step) {
    if (arrivals[step].empty()) continue;
    for (const std::int32_t pixel : arrivals[step]) kept.set(pixel / cols, pixel % cols);
    std::swap(lines, previous);
    lines = kept;
    lines.thin(workers);
    lines.for_differences(previous, [&](Index pixel) { changes[step].push_back(pixel); });
  }
  return changes;
}

// Numbers the pixels that appear in `changes`, and puts their numbers in their places.
PixelSet renumber(Changes& changes, Shape shape) {
  Grid<std::uint8_t> appears(shape, 1, 0);
  for (const auto& pixels : changes) {
    for (const std::int32_t pixel : pixels) appears[pixel] = 1;
  }
  PixelSet candidates(appears);
  for (auto& pixels : changes) {
    for (std::int32_t& pixel : pixels) pixel = candidates.before(pixel);
  }
  return candidates;
}

// Flips one flag, and returns the change in the number that are set.
int flip(std::uint8_t& flag) { return (flag ^= 1) != 0 ? 1 : -1; }

}  // namespace

std::vector<BoundaryCounts> count_boundary_matches(ConstView<float> strength,
                                                   std::span<const Mask> truths,
                                                   std::span<const float> thresholds,
                                                   double max_distance, Workers& workers) {
  require(strength.channels == 1, "a boundary map must have one channel");
  require_countable(strength.shape);
  require_finite(strength.values(), "a boundary map must be finite");
  require_thresholds(thresholds);

  Changes detections = sweep_thinned(strength, thresholds, workers);
  const PixelSet candidates = renumber(detections, strength.shape);
  const Index steps = std::ssize(thresholds), people = std::ssize(truths);

  std::vector<Changes> matches(people, Changes(steps));
  std::vector<Index> drawn(people);
  workers.for_each(people, [&](Index person) {
    Matcher matcher(candidates, truths[person], max_distance, workers);
    drawn[person] = matcher.targets();
    for (Index step = steps - 1; step >= 0; --step) {
      matcher.toggle(detections[step], matches[person][step]);
    }
  });

  std::vector<BoundaryCounts> counts(steps);
  BoundaryCounts now;
  for (const Index pixels : drawn) now.drawn += pixels;
  std::vector<std::uint8_t> present(candidates.size()), matched(people * candidates.size());
  std::vector<std::int32_t> partners(candidates.size());
  for (Index step = steps - 1; step >= 0; --step) {
    workers.check();
    for (const std::int32_t candidate : detections[step]) now.detected += flip(present[candidate]);
    for (Index person = 0; person < people; ++person) {
      for (const std::int32_t candidate : matches[person][step]) {
        const int change = flip(matched[person * candidates.size() + candidate]);
        now.recalled += change;
        now.correct -= partners[candidate] > 0;
        partners[candidate] += change;
        now.correct += partners[candidate] > 0;
      }
    }
    counts[step] = now;
  }
  return counts;
}

}  // namespace figureground::metrics
