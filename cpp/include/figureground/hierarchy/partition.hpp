// Maps of regions, and measurements on them.
#pragma once

#include <vector>

#include "figureground/core/grid.hpp"
#include "figureground/core/workers.hpp"

namespace figureground {

// 4-connected regions, numbered 1..count in the raster order of their first pixels.
struct Partition {
  Grid<Label> labels;
  Label count = 0;
};

// Where two regions meet. A crack is the unit edge between two neighbouring pixels.
struct Border {
  Label a;
  Label b;
  float cracks;
  float strength;  // the mean over the cracks
};

// Each pair of touching regions once, with a < b, sorted, and with no strength.
std::vector<Border> find_borders(ConstView<Label> labels, Workers& workers);

// Splits each non-zero label into its connected pieces, in place. Returns each piece's former
// label, indexed by its new one.
std::vector<Label> split_connected(GridView<Label> labels, Workers& workers);

// out = table[labels]. The two may be the same grid.
void relabel(ConstView<Label> labels, std::span<const Label> table, GridView<Label> out,
             Workers& workers);

// A row for each label from 0 to `count`: left, top, right and bottom, the last two outside it.
Grid<std::int32_t> region_boxes(ConstView<Label> labels, Label count, Workers& workers);

// A row for each label from 0 to `count`: its area, then the sum of each channel of `values`.
template <class T>
Grid<double> region_sums(ConstView<Label> labels, Label count, ConstView<T> values,
                         Workers& workers);

}  // namespace figureground
