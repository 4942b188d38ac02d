#include <bit>
#include <cmath>

#include "hierarchy/adjacency.hpp"
#include "hierarchy/tree_builder.hpp"

namespace figureground {
namespace {

// A queue of (level, border) for levels that never fall below the last one taken. Entries wait
// unsorted in narrow buckets, and only the lowest bucket is kept as a heap.
class RisingQueue {
 public:
  using Entry = std::uint64_t;  // non-negative floats sort as their bits do

  static Entry entry(float level, std::int32_t border) {
    return (Entry{std::bit_cast<std::uint32_t>(std::abs(level))} << 32) | border;
  }

  void push(Entry item) {
    const std::size_t bucket = std::max(lowest_, static_cast<std::size_t>(item >> kShift));
    if (bucket == lowest_) {
      heap_.push_back(item);
      std::ranges::push_heap(heap_, std::greater{});
    } else {
      waiting_.emplace_back(item, std::exchange(heads_[bucket], std::ssize(waiting_)));
    }
  }

  // Takes the lowest entry for which `wanted` holds, if there is one.
  template <class Wanted>
  bool pop(Entry& item, const Wanted& wanted) {
    while (heap_.empty()) {
      if (lowest_ + 1 == heads_.size()) return false;
      for (Index i = heads_[++lowest_]; i >= 0; i = waiting_[i].second) {
        if (wanted(waiting_[i].first)) heap_.push_back(waiting_[i].first);
      }
      std::ranges::make_heap(heap_, std::greater{});
    }
    std::ranges::pop_heap(heap_, std::greater{});
    item = heap_.back();
    heap_.pop_back();
    return true;
  }

 private:
  static constexpr int kShift = 49;  // leaves the exponent and 6 bits of the mantissa
  std::vector<Index> heads_ = std::vector<Index>(std::size_t{1} << (63 - kShift), -1);
  std::vector<std::pair<Entry, Index>> waiting_;  // each with the next of its bucket
  std::vector<Entry> heap_;
  std::size_t lowest_ = 0;
};

}  // namespace

MergeTree merge_by_mean(std::span<const double> areas, std::span<const Border> borders,
                        float small_area, Workers& workers) {
  require(!areas.empty() && small_area >= 0, "areas must start with label 0's");
  require(borders.size() < (1U << 30), "too many borders");
  const auto leaves = static_cast<Label>(areas.size() - 1);
  require_borders(borders, leaves);
  Adjacency graph(leaves);
  graph.edges.reserve(borders.size());
  for (Index i = 0; i < std::ssize(borders); ++i) {
    workers.check_every(i);
    graph.add(borders[i]);
  }

  std::vector<float> area(areas.begin(), areas.end());
  const auto level_of = [&](std::int32_t id) {
    const auto& edge = graph.edges[id];
    const float smaller = std::min(area[edge.ends[0]], area[edge.ends[1]]);
    const float side = std::sqrt(std::max(smaller, 1.0F));
    return edge.strength * (side / (side + std::sqrt(small_area)));
  };
  RisingQueue queue;
  const auto enqueue = [&](std::int32_t id) { queue.push(RisingQueue::entry(level_of(id), id)); };
  for (std::int32_t id = 0; id < std::ssize(graph.edges); ++id) enqueue(id);

  // An entry may be too low, as regions grow and borders join; it is then queued again.
  TreeBuilder builder(leaves);
  const auto edge_of = [](RisingQueue::Entry entry) { return static_cast<std::int32_t>(entry); };
  const auto alive = [&](RisingQueue::Entry entry) {
    return graph.edges[edge_of(entry)].cracks > 0;
  };
  std::vector<std::int32_t> changed;
  RisingQueue::Entry entry = 0;
  for (Index step = 0; queue.pop(entry, alive); ++step) {
    workers.check_every(step);
    if (!alive(entry)) continue;
    const float level = level_of(edge_of(entry));
    if (const auto current = RisingQueue::entry(level, edge_of(entry)); current > entry) {
      queue.push(current);
      continue;
    }
    changed.clear();
    const auto [kept, gone] = graph.contract(
        edge_of(entry), [&](std::int32_t id, std::int32_t) { changed.push_back(id); });
    area[kept] += area[gone];
    for (const std::int32_t id : changed) enqueue(id);
    builder.merge(kept, gone, level);
  }
  return std::move(builder).finish();
}

}  // namespace figureground
