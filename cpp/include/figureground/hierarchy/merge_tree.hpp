// A hierarchy as a list of merges, and the ways to build and query one.
#pragma once

#include "figureground/hierarchy/partition.hpp"

namespace figureground {

// As in SciPy's linkage: node i < leaves is the leaf labelled i + 1, and merge j makes node
// leaves + j. Levels never fall. Regions that a mask keeps apart are never merged.
struct MergeTree {
  Label leaves = 0;
  std::vector<std::int32_t> children;  // two for each merge
  std::vector<float> levels;
};

// Always merges across the border of least mean strength. A region of less than about `small_area`
// pixels has its borders weakened, as so little evidence often looks strong by chance.
MergeTree merge_by_mean(std::span<const double> areas, std::span<const Border> borders,
                        float small_area, Workers& workers);

// Merges across the borders in order of their own strength: single linkage.
MergeTree merge_by_minimum(Label leaves, std::vector<Border> borders, Workers& workers);

// Answers at which level two leaves join, in time logarithmic in their number.
class Ultrametric {
 public:
  explicit Ultrametric(const MergeTree& tree);  // also checks that it is a tree

  // 1 for leaves that never join, and between a leaf and the masked label 0.
  [[nodiscard]] float level(Label a, Label b) const;

  // The region of each label from 0 to `leaves` after the first `merges`, numbered from 1 in the
  // order of their first leaves.
  [[nodiscard]] std::vector<Label> regions_after(Index merges) const;

 private:
  struct Uplink {
    Label parent;
    std::int32_t merge;  // the largest value at a root
  };
  std::vector<Uplink> up_;
  std::vector<float> levels_;
};

}  // namespace figureground
