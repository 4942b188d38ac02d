#include "figureground/hierarchy/merge_tree.hpp"

#include <limits>

#include "figureground/core/disjoint_sets.hpp"
#include "hierarchy/tree_builder.hpp"

namespace figureground {
namespace {

constexpr std::int32_t kNever = std::numeric_limits<std::int32_t>::max();

}  // namespace

MergeTree merge_by_minimum(Label leaves, std::vector<Border> borders, Workers& workers) {
  require_borders(borders, leaves);
  std::ranges::stable_sort(borders, {}, &Border::strength);
  TreeBuilder builder(leaves);
  DisjointSets sets(leaves + 1);
  for (Index i = 0; i < std::ssize(borders); ++i) {
    workers.check_every(i);
    const Label a = sets.find(borders[i].a);
    const Label b = sets.find(borders[i].b);
    if (a == b) continue;
    builder.merge(sets.unite(a, b), std::max(a, b), borders[i].strength);
  }
  return std::move(builder).finish();
}

// Union by size without path compression: paths are short, and merges grow later along them.
Ultrametric::Ultrametric(const MergeTree& tree) : levels_(tree.levels) {
  require(tree.leaves >= 0 && tree.leaves < kNever / 2 &&
              tree.children.size() == 2 * tree.levels.size(),
          "each merge needs two children and a level");
  std::vector<Label> root_of(tree.leaves);  // for each node; 0 once it has been merged
  std::vector<Label> size(tree.leaves + 1, 1);
  for (Label label = 0; label <= tree.leaves; ++label) up_.push_back({label, kNever});
  for (Label leaf = 0; leaf < tree.leaves; ++leaf) root_of[leaf] = leaf + 1;
  const auto take = [&](std::int32_t node) {
    require(node >= 0 && node < std::ssize(root_of) && root_of[node] != 0,
            "a merge must join two nodes that exist and are not yet merged");
    return std::exchange(root_of[node], 0);
  };
  for (std::int32_t merge = 0; merge < std::ssize(levels_); ++merge) {
    Label large = take(tree.children[2 * merge]);
    Label small = take(tree.children[2 * merge + 1]);
    if (size[large] < size[small]) std::swap(large, small);
    up_[small] = {large, merge};
    size[large] += size[small];
    root_of.push_back(large);
  }
}

float Ultrametric::level(Label a, Label b) const {
  require(std::min(a, b) >= 0 && std::max(a, b) < std::ssize(up_), "a label is out of range");
  float level = 0;
  while (a != b) {
    if (up_[a].merge > up_[b].merge) std::swap(a, b);
    if (up_[a].merge == kNever) return 1;
    level = levels_[up_[a].merge];
    a = up_[a].parent;
  }
  return level;
}

std::vector<Label> Ultrametric::regions_after(Index merges) const {
  merges = std::min(merges, std::ssize(levels_));
  std::vector<Label> region(up_.size(), 0);
  Label count = 0;
  for (Label label = 1; label < std::ssize(up_); ++label) {
    Label root = label;
    while (up_[root].merge < merges) root = up_[root].parent;
    if (region[root] == 0) region[root] = ++count;
    region[label] = region[root];
  }
  return region;
}

}  // namespace figureground
