// Rows as runs of one value, and the connected components that they form.
#pragma once

#include <cstring>
#include <vector>

#include "figureground/core/disjoint_sets.hpp"
#include "figureground/core/grid.hpp"
#include "figureground/core/workers.hpp"

namespace figureground {

// It starts where the one before it ends.
struct Run {
  std::int32_t end;
  Label label;
};

template <class T>
std::vector<Run> runs_of(const T* row, Index cols) {
  constexpr Index kStride = 32 / sizeof(T);  // values that are compared at once, within a run
  std::vector<Run> runs;
  for (Index col = 1; col <= cols; ++col) {
    while (col + kStride <= cols && std::memcmp(row + col, row + col - 1, 32) == 0) col += kStride;
    for (; col < cols && row[col] == row[col - 1];) ++col;
    runs.push_back({static_cast<std::int32_t>(col), row[col - 1]});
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

// The runs of an image, numbered in raster order, in sets that are 4-connected and of one value.
class ConnectedRuns {
 public:
  template <class T>
  ConnectedRuns(ConstView<T> image, Workers& workers)
      : rows_(image.rows()), first_(image.rows() + 1, 0) {
    workers.for_rows(image.rows(), image.cols(),
                     [&](Index row) { rows_[row] = runs_of(image.row(row), image.cols()); });
    for (Index row = 0; row < image.rows(); ++row) {
      first_[row + 1] = first_[row] + std::ssize(rows_[row]);
    }
    sets = DisjointSets(count());
    for (Index row = 1; row < image.rows(); ++row) {
      workers.check();
      for_overlaps(rows_[row - 1], rows_[row], [&](Index i, Index j, Index) {
        if (rows_[row - 1][i].label == rows_[row][j].label) {
          sets.unite(first_[row - 1] + i, first_[row] + j);
        }
      });
    }
  }

  DisjointSets sets{0};

  [[nodiscard]] Index count() const { return first_.back(); }

  // Calls visit(number, first column, run) for each run of a row.
  template <class Visit>
  void for_row(Index row, const Visit& visit) const {
    for (Index i = 0, start = 0; i < std::ssize(rows_[row]); start = rows_[row][i++].end) {
      visit(static_cast<std::int32_t>(first_[row] + i), start, rows_[row][i]);
    }
  }

 private:
  std::vector<std::vector<Run>> rows_;
  std::vector<Index> first_;
};

}  // namespace figureground
