#include "figureground/extract/specks.hpp"

#include <limits>

#include "core/runs.hpp"

namespace figureground {

void remove_specks(GridView<std::uint8_t> mask, double least_area, Workers& workers) {
  require(mask.channels == 1 && mask.size() < std::numeric_limits<Label>::max(),
          "the mask must be (H, W), with fewer than 2^31 pixels");
  for (const Label side : {1, 0}) {
    ConnectedRuns runs(ConstView<std::uint8_t>(mask), workers);
    std::vector<Index> area(runs.count() + 1, 0);
    for (Index row = 0; row < mask.rows(); ++row) {
      runs.for_row(row, [&](std::int32_t id, Index start, Run run) {
        if (run.label == side) area[runs.sets.find(id)] += run.end - start;
      });
    }
    const double least = std::min<double>(least_area, std::ranges::max(area));
    for (Index row = 0; row < mask.rows(); ++row) {
      runs.for_row(row, [&](std::int32_t id, Index start, Run run) {
        if (run.label != side || !(area[runs.sets.find(id)] < least)) return;
        std::fill(mask.row(row) + start, mask.row(row) + run.end, 1 - side);
      });
    }
  }
}

}  // namespace figureground
