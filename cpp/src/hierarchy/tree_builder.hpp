// What the ways of merging share.
#pragma once

#include <numeric>

#include "figureground/hierarchy/merge_tree.hpp"

namespace figureground {

inline void require_borders(std::span<const Border> borders, Label leaves) {
  for (const Border& border : borders) {
    require(std::min(border.a, border.b) >= 1 && std::max(border.a, border.b) <= leaves &&
                border.a != border.b,
            "a border must join two regions");
    require(border.strength >= 0 && border.strength < 1e30F,
            "contour strengths must be finite and not negative");
  }
}

// Records merges between regions that are each named by one of their leaves.
class TreeBuilder {
 public:
  explicit TreeBuilder(Label leaves) : tree_{leaves, {}, {}}, node_(leaves + 1) {
    std::iota(node_.begin(), node_.end(), -1);
  }

  // Goes on from some merges, with regions that are named by their places in `nodes`. The levels
  // start afresh.
  TreeBuilder(MergeTree start, std::vector<std::int32_t> nodes)
      : tree_(std::move(start)), node_(std::move(nodes)) {}

  void merge(Label kept, Label absorbed, float level) {
    tree_.children.push_back(std::min(node_[kept], node_[absorbed]));
    tree_.children.push_back(std::max(node_[kept], node_[absorbed]));
    node_[kept] = tree_.leaves + static_cast<Label>(tree_.levels.size());
    highest_ = std::max(highest_, level);
    tree_.levels.push_back(highest_);
  }

  MergeTree finish() && { return std::move(tree_); }

 private:
  MergeTree tree_;
  std::vector<std::int32_t> node_;
  float highest_ = 0;
};

}  // namespace figureground
