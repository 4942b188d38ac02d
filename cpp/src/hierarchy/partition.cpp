#include "figureground/hierarchy/partition.hpp"

#include <limits>
#include <numeric>

#include "figureground/core/disjoint_sets.hpp"

namespace figureground {
namespace {

std::pair<Label, Label> ends(const Border& border) { return {border.a, border.b}; }

// Sorts, and adds up the entries for one pair.
void consolidate(std::vector<Border>& borders) {
  std::ranges::sort(borders, {}, ends);
  auto last = borders.begin();
  for (auto next = borders.begin(); next != borders.end(); ++next) {
    if (next == last) continue;
    if (ends(*next) == ends(*last)) {
      last->cracks += next->cracks;
    } else {
      *++last = *next;
    }
  }
  if (!borders.empty()) borders.erase(last + 1, borders.end());
}

// A stretch of one label within a row. It starts where the one before it ends.
struct Run {
  std::int32_t end;
  Label label;
};

std::vector<Run> runs_of(const Label* row, Index cols) {
  std::vector<Run> runs;
  for (Index col = 1; col <= cols; ++col) {
    if (col == cols || row[col] != row[col - 1]) {
      runs.push_back({static_cast<std::int32_t>(col), row[col - 1]});
    }
  }
  return runs;
}

// Calls touch(i, j, cracks) for each run i above and run j below that share some columns.
template <class Touch>
void for_overlaps(const std::vector<Run>& above, const std::vector<Run>& below,
                  const Touch& touch) {
  for (Index i = 0, j = 0, start = 0; i < std::ssize(above) && j < std::ssize(below);) {
    const Index end = std::min(above[i].end, below[j].end);
    touch(i, j, end - std::exchange(start, end));
    i += above[i].end == end ? 1 : 0;
    j += below[j].end == end ? 1 : 0;
  }
}

void require_labels(ConstView<Label> labels) {
  require(labels.channels == 1 && labels.size() < std::numeric_limits<Label>::max(),
          "labels must be (H, W), with fewer than 2^31 pixels");
}

}  // namespace

std::vector<Border> find_borders(ConstView<Label> labels, Workers& workers) {
  require_labels(labels);
  const Index band = 16 + 16384 / (labels.cols() + 1);
  std::vector<std::vector<Border>> found(Workers::chunks(labels.rows(), band));
  workers.for_chunks(labels.rows(), band, [&](Index begin, Index end) {
    std::vector<Border> borders;
    // Most cracks continue a border seen just before; this remembers where that one is.
    std::vector<Index> recent(4096, -1);
    const auto add = [&](Label a, Label b, Index cracks) {
      if (a == b || a == 0 || b == 0) return;
      if (a > b) std::swap(a, b);
      Index& at = recent[(static_cast<std::size_t>(a) * 37 + b) % recent.size()];
      if (at < 0 || ends(borders[at]) != std::pair(a, b)) {
        at = std::ssize(borders);
        borders.push_back({a, b, 0, 0});
      }
      borders[at].cracks += cracks;
    };
    std::vector<Run> above;
    if (begin > 0) above = runs_of(labels.row(begin - 1), labels.cols());
    for (Index row = begin; row < end; ++row) {
      std::vector<Run> runs = runs_of(labels.row(row), labels.cols());
      for (Index i = 1; i < std::ssize(runs); ++i) add(runs[i - 1].label, runs[i].label, 1);
      for_overlaps(above, runs, [&](Index i, Index j, Index cracks) {
        add(above[i].label, runs[j].label, cracks);
      });
      above = std::move(runs);
    }
    found[begin / band] = std::move(borders);
  });
  std::vector<Border> all;
  for (const auto& borders : found) all.insert(all.end(), borders.begin(), borders.end());
  consolidate(all);
  return all;
}

std::vector<Label> split_connected(GridView<Label> labels, Workers& workers) {
  require_labels(labels);
  std::vector<std::vector<Run>> runs(labels.rows());
  workers.for_rows(labels.rows(), labels.cols(),
                   [&](Index row) { runs[row] = runs_of(labels.row(row), labels.cols()); });
  std::vector<Index> first(labels.rows() + 1, 0);
  for (Index row = 0; row < labels.rows(); ++row)
    first[row + 1] = first[row] + std::ssize(runs[row]);

  DisjointSets sets(first.back());
  for (Index row = 1; row < labels.rows(); ++row) {
    workers.check();
    for_overlaps(runs[row - 1], runs[row], [&](Index i, Index j, Index) {
      if (runs[row - 1][i].label == runs[row][j].label)
        sets.unite(first[row - 1] + i, first[row] + j);
    });
  }
  std::vector<Label> former{0};
  Buffer<Label> piece(first.back());
  std::int32_t id = 0;
  for (const auto& row : runs) {
    for (const Run& run : row) {
      const std::int32_t root = sets.find(id);
      if (root == id && run.label != 0) former.push_back(run.label);
      piece[id] = run.label == 0 ? 0
                  : root == id   ? static_cast<Label>(former.size() - 1)
                                 : piece[root];
      ++id;
    }
  }
  workers.for_rows(labels.rows(), labels.cols(), [&](Index row) {
    for (Index i = 0, start = 0; i < std::ssize(runs[row]); start = runs[row][i++].end) {
      std::fill(labels.row(row) + start, labels.row(row) + runs[row][i].end, piece[first[row] + i]);
    }
  });
  return former;
}

void relabel(ConstView<Label> labels, std::span<const Label> table, GridView<Label> out,
             Workers& workers) {
  require(out.is(labels.shape, labels.channels), "the output must have the labels' shape");
  workers.for_chunks(labels.size(), 32768, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      require(static_cast<std::size_t>(labels[i]) < table.size(), "a label is out of range");
      out[i] = table[labels[i]];
    }
  });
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
        for (Index col = start; col < run.end; ++col) sum += values(row, col, k);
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
