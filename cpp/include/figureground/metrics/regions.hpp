// How well partitions agree with people's (Arbeláez, Maire, Fowlkes and Malik 2011).
#pragma once

#include <span>
#include <vector>

#include "figureground/core/grid.hpp"
#include "figureground/core/workers.hpp"

namespace figureground::metrics {

// In every label map here, each value from 0 to the number of pixels names a region.
using LabelMap = ConstView<Label>;

// One entry for each partition, averaged over the people.
struct RegionScores {
  std::vector<double> covering;   // the best IoU of each true region, weighted by its area
  std::vector<double> rand;       // the share of pixel pairs that both join or both part
  std::vector<double> variation;  // of information, in bits
  double best_covering = 0;       // when each true region may choose its own partition
};

RegionScores score_partitions(std::span<const LabelMap> partitions,
                              std::span<const LabelMap> truths, Workers& workers);

// Scores the cut at each of the increasing `thresholds`. `ucm2` is (2H + 1, 2W + 1) with the pixels
// at odd rows and columns; a cut joins two neighbours if the value between them is <= threshold.
RegionScores score_hierarchy(ConstView<float> ucm2, std::span<const float> thresholds,
                             std::span<const LabelMap> truths, Workers& workers);

// One more than the largest label. Throws unless `labels` is a valid map of this shape.
Index label_bound(LabelMap labels, Shape shape);

}  // namespace figureground::metrics
