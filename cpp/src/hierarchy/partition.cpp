#include "figureground/hierarchy/partition.hpp"

#include <Eigen/Core>
#include <array>
#include <limits>
#include <numeric>

#include "core/pair_sums.hpp"
#include "core/runs.hpp"

namespace figureground {
namespace {

// Threads that write to the same new page wait for each other while the system clears it.
constexpr Index kHugePageOfLabels = Index{1} << 19;

void require_labels(ConstView<Label> labels) {
  require(labels.channels == 1 && labels.size() < std::numeric_limits<Label>::max(),
          "labels must be (H, W), with fewer than 2^31 pixels");
}

}  // namespace

std::vector<Border> find_borders(ConstView<Label> labels, Workers& workers) {
  require_labels(labels);
  const auto add_row = [&](Index row, PairSums<Border>& sums) {
    const auto add = [&](Label a, Label b, Index cracks) {
      if (a != b && a != 0 && b != 0) sums.at(a, b).cracks += cracks;
    };
    const std::vector<Run> runs = runs_of(labels.row(row), labels.cols());
    for (Index i = 1; i < std::ssize(runs); ++i) add(runs[i - 1].label, runs[i].label, 1);
    if (row == 0) return;
    const std::vector<Run> above = runs_of(labels.row(row - 1), labels.cols());
    for_overlaps(above, runs, [&](Index i, Index j, Index cracks) {
      add(above[i].label, runs[j].label, cracks);
    });
  };
  return sum_pairs<Border>(labels.shape, workers, add_row,
                           [](Border& sum, const Border& other) { sum.cracks += other.cracks; });
}

std::vector<Label> split_connected(GridView<Label> labels, Workers& workers) {
  require_labels(labels);
  ConnectedRuns runs(ConstView<Label>(labels), workers);
  std::vector<Label> former{0};
  Buffer<Label> piece(runs.count());
  for (Index row = 0; row < labels.rows(); ++row) {
    runs.for_row(row, [&](std::int32_t id, Index, Run run) {
      const std::int32_t root = runs.sets.find(id);
      if (root == id && run.label != 0) former.push_back(run.label);
      piece[id] = run.label == 0 ? 0
                  : root == id   ? static_cast<Label>(former.size() - 1)
                                 : piece[root];
    });
  }
  workers.for_rows(labels.rows(), labels.cols(), [&](Index row) {
    runs.for_row(row, [&](std::int32_t id, Index start, Run run) {
      std::fill(labels.row(row) + start, labels.row(row) + run.end, piece[id]);
    });
  });
  return former;
}

void relabel(ConstView<Label> labels, std::span<const Label> table, GridView<Label> out,
             Workers& workers) {
  require(out.is(labels.shape, labels.channels), "the output must have the labels' shape");
  workers.for_chunks(labels.size(), kHugePageOfLabels, [&](Index begin, Index end) {
    const Label* from = &labels[begin];
    Label* to = &out[begin];
    Index start = 0;
    for (const Run& run : runs_of(from, end - begin)) {
      require(static_cast<std::size_t>(run.label) < table.size(), "a label is out of range");
      std::fill(to + std::exchange(start, run.end), to + run.end, table[run.label]);
    }
  });
}

Grid<std::int32_t> region_boxes(ConstView<Label> labels, Label count, Workers& workers) {
  require_labels(labels);
  require(count >= 0 && count <= labels.size(), "there cannot be more regions than pixels");
  Grid<std::int32_t> boxes({Index{count} + 1, 4}, 1, 0);
  for (std::int32_t row = 0; row < labels.rows(); ++row) {
    workers.check();
    std::int32_t start = 0;
    for (const Run& run : runs_of(labels.row(row), labels.cols())) {
      require(run.label >= 0 && run.label <= count, "a label is out of range");
      std::int32_t* box = boxes.row(run.label);
      const bool first = box[3] == 0;
      std::ranges::copy(std::array{first ? start : std::min(box[0], start), first ? row : box[1],
                                   std::max(box[2], run.end), row + 1},
                        box);
      start = run.end;
    }
  }
  return boxes;
}

template <class T>
Grid<double> region_sums(ConstView<Label> labels, Label count, ConstView<T> values,
                         Workers& workers) {
  require_labels(labels);
  require(count >= 0 && (values.channels == 0 || values.shape == labels.shape),
          "the values must have the labels' shape");
  Grid<double> sums({Index{count} + 1, values.channels + 1}, 1, 0);
  for (Index row = 0; row < labels.rows(); ++row) {
    workers.check();
    Index start = 0;
    for (const Run& run : runs_of(labels.row(row), labels.cols())) {
      require(run.label >= 0 && run.label <= count, "a label is out of range");
      sums(run.label, 0) += run.end - start;
      for (Index k = 0; k < values.channels; ++k) {
        double sum = 0;
        const Index length = run.end - start;
        const T* first = &values(row, start, k);
        if (values.channels == 1) {
          sum = Eigen::ArrayX<T>::Map(first, length).template cast<double>().sum();
        } else {
          for (Index i = 0; i < length; ++i) sum += first[i * values.channels];
        }
        sums(run.label, k + 1) += sum;
      }
      start = run.end;
    }
  }
  return sums;
}

template Grid<double> region_sums(ConstView<Label>, Label, ConstView<float>, Workers&);
template Grid<double> region_sums(ConstView<Label>, Label, ConstView<std::uint8_t>, Workers&);

}  // namespace figureground
