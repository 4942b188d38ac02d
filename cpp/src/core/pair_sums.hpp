// Totals for each pair of regions, gathered along the rows of a label map.
#pragma once

#include <vector>

#include "figureground/core/grid.hpp"
#include "figureground/core/workers.hpp"

namespace figureground {

// `Entry` has the labels `a` < `b`, and totals that start at zero. A pair may get several entries.
template <class Entry>
class PairSums {
 public:
  std::vector<Entry> entries;

  // Most steps continue a border seen just before, so a small cache finds it.
  Entry& at(Label a, Label b) {
    if (a > b) std::swap(a, b);
    Index& place = recent_[(static_cast<std::size_t>(a) * 37 + b) % kCached];
    if (place < 0 || entries[place].a != a || entries[place].b != b) {
      place = std::ssize(entries);
      entries.emplace_back().a = a;
      entries.back().b = b;
    }
    return entries[place];
  }

 private:
  static constexpr std::size_t kCached = 4096;
  std::vector<Index> recent_ = std::vector<Index>(kCached, -1);
};

// Calls add_row(row, sums) for each row. Returns each pair once, sorted, through absorb(sum,
// other).
template <class Entry, class AddRow, class Absorb>
std::vector<Entry> sum_pairs(Shape shape, Workers& workers, const AddRow& add_row,
                             const Absorb& absorb) {
  const Index band = 16 + 16384 / (shape.cols + 1);
  std::vector<std::vector<Entry>> found(Workers::chunks(shape.rows, band));
  const auto ends = [](const Entry& entry) { return std::pair(entry.a, entry.b); };
  workers.for_chunks(shape.rows, band, [&](Index begin, Index end) {
    PairSums<Entry> sums;
    for (Index row = begin; row < end; ++row) add_row(row, sums);
    found[begin / band] = std::move(sums.entries);
  });
  std::vector<Entry> all;
  for (const auto& entries : found) all.insert(all.end(), entries.begin(), entries.end());
  std::ranges::stable_sort(all, {}, ends);
  std::vector<Entry> summed;
  for (const Entry& entry : all) {
    if (!summed.empty() && ends(summed.back()) == ends(entry)) {
      absorb(summed.back(), entry);
    } else {
      summed.push_back(entry);
    }
  }
  return summed;
}

}  // namespace figureground
