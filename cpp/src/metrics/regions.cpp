#include "figureground/metrics/regions.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "figureground/core/disjoint_sets.hpp"
#include "metrics/checks.hpp"

namespace figureground::metrics {
namespace {

// Σ n² and Σ n log₂ n over some areas, of which the Rand index and VI are linear functions.
struct Moments {
  double squares = 0;
  double bits = 0;

  void add(Index area) {
    const auto n = static_cast<double>(area);
    squares += n * n;
    if (area > 1) bits += n * std::log2(n);
  }
  void add(const Moments& other, double weight) {
    squares += weight * other.squares;
    bits += weight * other.bits;
  }
};

// The areas that the regions of one partition share with everybody's true regions. Merging two
// regions adds their rows, so a hierarchy's pixels are read only once.
class Overlaps {
 public:
  Overlaps(LabelMap labels, std::span<const LabelMap> truths, Workers& workers)
      : pixels_(static_cast<double>(labels.size())),
        people_(static_cast<double>(truths.size())),
        regions_(label_bound(labels, truths.front().shape)),
        sets_(std::ssize(regions_)) {
    for (const LabelMap& truth : truths) {
      const Index first = std::ssize(true_areas_);
      true_areas_.resize(first + label_bound(truth, labels.shape));
      for (Index begin = 0, end = 0, runs = 0; begin < labels.size(); begin = end) {
        workers.check_every(runs++);
        const Label own = labels[begin], theirs = truth[begin];
        while (end < labels.size() && labels[end] == own && truth[end] == theirs) ++end;
        true_areas_[first + theirs] += end - begin;
        if (&truth == truths.data()) regions_[own].area += end - begin;
        add(regions_[own].cells, {first + theirs, end - begin});
      }
    }
    for (const Index area : true_areas_) true_moments_.add(area);
    for (Label label = 0; label < std::ssize(regions_); ++label) live_.push_back(label);
  }

  void merge(Label a, Label b) {
    a = sets_.find(a);
    b = sets_.find(b);
    if (a == b) return;
    Region &kept = regions_[sets_.unite(a, b)], &gone = regions_[std::max(a, b)];
    if (kept.cells.size() < gone.cells.size()) std::swap(kept.cells, gone.cells);
    kept.cells.insert(kept.cells.end(), gone.cells.begin(), gone.cells.end());
    kept.area += gone.area;
    kept.stale = true;
    gone = {};
  }

  // Appends the present partition's scores. `best_ever` holds each true region's best IoU so far.
  void score(RegionScores& scores, std::vector<double>& best_ever, Workers& workers) {
    std::erase_if(live_, [&](Label label) { return regions_[label].area == 0; });
    std::vector<double> best(true_areas_.size());
    Moments disagreement = true_moments_;
    Index done = 0;
    for (const Label label : live_) {
      workers.check_every(done++);
      Region& region = regions_[label];
      if (region.stale) refresh(region);
      disagreement.add(region.disagreement, 1);
      for (const auto [truth, area] : region.cells) {
        const auto either = static_cast<double>(region.area + true_areas_[truth] - area);
        best[truth] = std::max(best[truth], static_cast<double>(area) / either);
      }
    }
    best_ever.resize(best.size());
    for (Index i = 0; i < std::ssize(best); ++i) best_ever[i] = std::max(best_ever[i], best[i]);

    const double pairs = std::max(pixels_ * (pixels_ - 1), 1.0);
    scores.covering.push_back(covering(best));
    scores.rand.push_back(1 - disagreement.squares / (people_ * pairs));
    scores.variation.push_back(std::max(disagreement.bits / (people_ * pixels_), 0.0));
    scores.best_covering = covering(best_ever);
  }

 private:
  struct Cell {
    Index truth;  // true regions are numbered through all the people
    Index area;
  };
  struct Region {
    std::vector<Cell> cells;  // while stale, a true region may have several
    Index area = 0;
    Moments disagreement;  // of its area once for each person, less twice those of its cells
    bool stale = true;
  };

  // A row of pixels mostly meets the true regions that the row above met, so look back a little.
  static void add(std::vector<Cell>& cells, Cell cell) {
    constexpr Index kLookBack = 4;
    const auto stop = cells.rbegin() + std::min(kLookBack, std::ssize(cells));
    const auto found = std::ranges::find(cells.rbegin(), stop, cell.truth, &Cell::truth);
    if (found == stop) {
      cells.push_back(cell);
    } else {
      found->area += cell.area;
    }
  }

  void refresh(Region& region) const {
    std::vector<Cell>& cells = region.cells;
    std::ranges::sort(cells, {}, &Cell::truth);
    auto last = cells.begin();
    for (auto cell = last + 1; cell != cells.end(); ++cell) {
      if (cell->truth == last->truth) {
        last->area += cell->area;
      } else {
        *++last = *cell;
      }
    }
    cells.erase(last + 1, cells.end());

    Moments own, shared;
    own.add(region.area);
    for (const Cell& cell : cells) shared.add(cell.area);
    region.disagreement = {};
    region.disagreement.add(own, people_);
    region.disagreement.add(shared, -2);
    region.stale = false;
  }

  [[nodiscard]] double covering(const std::vector<double>& best) const {
    double covered = 0;
    for (Index i = 0; i < std::ssize(best); ++i) {
      covered += best[i] * static_cast<double>(true_areas_[i]);
    }
    return covered / (people_ * pixels_);
  }

  double pixels_, people_;
  std::vector<Region> regions_;
  DisjointSets sets_;
  std::vector<Label> live_;
  std::vector<Index> true_areas_;
  Moments true_moments_;
};

// Calls visit(pixel, pixel, value between them) for every pair of 4-neighbours.
template <class Visit>
void for_cracks(ConstView<float> ucm2, Shape shape, Workers& workers, const Visit& visit) {
  for (Index row = 0; row < shape.rows; ++row) {
    workers.check_every(row * 64);
    for (Index col = 0; col < shape.cols; ++col) {
      const auto pixel = static_cast<std::int32_t>(row * shape.cols + col);
      if (col > 0) visit(pixel - 1, pixel, ucm2(2 * row + 1, 2 * col));
      if (row > 0) visit(pixel - shape.cols, pixel, ucm2(2 * row, 2 * col + 1));
    }
  }
}

Grid<Label> cut(ConstView<float> ucm2, Shape shape, float threshold, Workers& workers) {
  DisjointSets sets(shape.pixels());
  for_cracks(ucm2, shape, workers, [&](std::int32_t a, std::int32_t b, float value) {
    if (value <= threshold) sets.unite(a, b);
  });
  Grid<Label> labels(shape);
  Label count = 0;
  for (std::int32_t pixel = 0; pixel < shape.pixels(); ++pixel) {
    const std::int32_t root = sets.find(pixel);
    labels[pixel] = root == pixel ? count++ : labels[root];
  }
  return labels;
}

}  // namespace

Index label_bound(LabelMap labels, Shape shape) {
  require(labels.is(shape) && !labels.empty(), "label maps must have pixels, and the same shape");
  require_countable(shape);
  std::uint32_t largest = 0;  // a negative label reads as a very large one
  for (const Label label : labels.values()) largest = std::max<std::uint32_t>(largest, label);
  require(largest <= shape.pixels(), "labels must be from 0 to the number of pixels");
  return Index{largest} + 1;
}

RegionScores score_partitions(std::span<const LabelMap> partitions,
                              std::span<const LabelMap> truths, Workers& workers) {
  require(!truths.empty(), "there must be a true segmentation");
  RegionScores scores;
  std::vector<double> best_ever;
  for (const LabelMap& labels : partitions) {
    Overlaps(labels, truths, workers).score(scores, best_ever, workers);
  }
  return scores;
}

RegionScores score_hierarchy(ConstView<float> ucm2, std::span<const float> thresholds,
                             std::span<const LabelMap> truths, Workers& workers) {
  require(!truths.empty(), "there must be a true segmentation");
  const Shape shape = truths.front().shape;
  require(ucm2.is({2 * shape.rows + 1, 2 * shape.cols + 1}), "ucm2 must be (2H + 1, 2W + 1)");
  require_countable(shape);
  require_finite(ucm2.values(), "ucm2 must be finite");
  require_thresholds(thresholds);

  const Grid<Label> finest = cut(ucm2, shape, thresholds.front(), workers);
  std::vector<std::vector<std::pair<Label, Label>>> merges(thresholds.size());
  for_cracks(ucm2, shape, workers, [&](std::int32_t a, std::int32_t b, float value) {
    if (finest[a] == finest[b] || value > thresholds.back()) return;
    const Index step = std::ranges::lower_bound(thresholds, value) - thresholds.begin();
    merges[step].emplace_back(finest[a], finest[b]);
  });

  Overlaps overlaps(finest, truths, workers);
  RegionScores scores;
  std::vector<double> best_ever;
  for (const auto& pairs : merges) {
    for (const auto& [a, b] : pairs) overlaps.merge(a, b);
    overlaps.score(scores, best_ever, workers);
  }
  return scores;
}

}  // namespace figureground::metrics
