#include "figureground/hierarchy/ucm.hpp"

#include <cstring>
#include <limits>

#include "figureground/core/disjoint_sets.hpp"
#include "figureground/core/filters.hpp"
#include "figureground/hierarchy/watershed.hpp"

namespace figureground {
namespace {

// Thin contours stand on a plateau of zeros, which would drain through any gap in them. A faint,
// wide skirt raises a saddle in the gap and leaves the crests where they are.
constexpr float kSkirtSigma = 2.5F;
constexpr float kSkirtHeight = 0.05F;

// The levels of the cracks along one row of corners, which lies between two rows of pixels.
class CrackRow {
 public:
  CrackRow(ConstView<Label> leaves, const Ultrametric& metric)
      : above(leaves.cols() + 1),
        below(leaves.cols() + 1),
        between(leaves.cols() + 2),
        leaves_(leaves),
        metric_(metric) {}

  std::vector<float> above;    // [c]: between columns c − 1 and c, in the row of pixels above
  std::vector<float> below;    // the same in the row below
  std::vector<float> between;  // [c + 1]: between the two rows, at column c

  // Moves to the corners above pixel row `row`, from 0 to H.
  void move_to(Index row) {
    if (row != std::exchange(row_, row) + 1) fill_row(row - 1, below);
    above.swap(below);
    fill_row(row, below);
    std::ranges::fill(between, 0);
    if (row > 0 && row < leaves_.rows()) {
      fill(leaves_.row(row - 1), leaves_.row(row), leaves_.cols(), between.data() + 1);
    }
  }

  [[nodiscard]] float corner(Index col) const {
    return std::max({above[col], below[col], between[col], between[col + 1]});
  }

 private:
  void fill_row(Index row, std::vector<float>& out) {
    std::ranges::fill(out, 0);
    if (row < 0 || row >= leaves_.rows()) return;
    fill(leaves_.row(row), leaves_.row(row) + 1, leaves_.cols() - 1, out.data() + 1);
  }

  void fill(const Label* first, const Label* second, Index count, float* out) {
    constexpr Index kStride = 8;  // labels that are compared at once
    for (Index i = 0; i < count; ++i) {
      while (i + kStride < count &&
             std::memcmp(first + i, second + i, kStride * sizeof(Label)) == 0)
        i += kStride;
      if (first[i] == second[i]) continue;
      const auto [a, b] = std::minmax(first[i], second[i]);
      Known& known = known_[(static_cast<std::size_t>(a) * 37 + b) % known_.size()];
      if (known.a != a || known.b != b) known = {a, b, metric_.level(a, b)};
      out[i] = known.level;
    }
  }

  struct Known {
    Label a = 0;
    Label b = 0;
    float level = 0;
  };
  ConstView<Label> leaves_;
  const Ultrametric& metric_;
  Index row_ = -2;
  std::vector<Known> known_ = std::vector<Known>(2048);
};

// Calls draw(row, cracks) for each row of corners from `first` to H.
template <class Draw>
void for_corner_rows(ConstView<Label> leaves, const MergeTree& tree, Index first, Workers& workers,
                     const Draw& draw) {
  require(leaves.channels == 1 && !leaves.empty(), "the leaves must be (H, W)");
  const Ultrametric metric(tree);
  const Index band = std::max(8 + 16384 / leaves.cols(), leaves.rows() / 32);
  workers.for_chunks(leaves.rows() + 1 - first, band, [&](Index begin, Index end) {
    CrackRow cracks(leaves, metric);
    for (Index row = begin + first; row < end + first; ++row) {
      cracks.move_to(row);
      draw(row, cracks);
    }
  });
}

}  // namespace

Hierarchy owt_ucm(ConstView<float> oriented, Mask mask, float small_area, Workers& workers) {
  const Grid<float> strongest = channel_maximum(oriented, workers);
  Grid<float> surface = gaussian_blur(strongest, kSkirtSigma, workers);
  workers.for_chunks(surface.size(), 32768, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) surface[i] = strongest[i] + kSkirtHeight * surface[i];
  });
  Partition basins = watershed(surface, mask, workers);
  const std::vector<Border> arcs = weigh_arcs(basins.labels, oriented, workers);
  const Grid<double> areas =
      region_sums<float>(basins.labels, basins.count, {nullptr, {}, 0}, workers);
  return {std::move(basins.labels), merge_by_mean(areas.values(), arcs, small_area, workers)};
}

Grid<float> to_ucm2(ConstView<Label> leaves, const MergeTree& tree, Workers& workers) {
  Grid<float> ucm2({2 * leaves.rows() + 1, 2 * leaves.cols() + 1});
  for_corner_rows(leaves, tree, 0, workers, [&](Index row, const CrackRow& cracks) {
    const Index cols = leaves.cols();
    float* out = ucm2.row(2 * row);
    for (Index col = 0; col < cols; ++col) {
      out[2 * col] = cracks.corner(col);
      out[2 * col + 1] = cracks.between[col + 1];
    }
    out[2 * cols] = cracks.corner(cols);
    if (row == leaves.rows()) return;
    out = ucm2.row(2 * row + 1);
    for (Index col = 0; col < cols; ++col) {
      out[2 * col] = cracks.below[col];
      out[2 * col + 1] = 0;
    }
    out[2 * cols] = 0;
  });
  return ucm2;
}

Grid<float> corner_levels(ConstView<Label> leaves, const MergeTree& tree, Workers& workers) {
  Grid<float> levels(leaves.shape);
  for_corner_rows(leaves, tree, 1, workers, [&](Index row, const CrackRow& cracks) {
    float* out = levels.row(row - 1);
    for (Index col = 0; col < leaves.cols(); ++col) out[col] = cracks.corner(col + 1);
  });
  return levels;
}

Hierarchy from_ucm2(ConstView<float> ucm2, Workers& workers) {
  const Shape shape{ucm2.rows() / 2, ucm2.cols() / 2};
  require(ucm2.is({2 * shape.rows + 1, 2 * shape.cols + 1}) && shape.pixels() > 0 &&
              shape.pixels() < std::numeric_limits<Label>::max(),
          "a ucm2 array must be (2H + 1, 2W + 1)");
  const auto for_cracks = [&](const auto& visit) {
    for (Index row = 0, p = 0; row < shape.rows; ++row) {
      workers.check();
      for (Index col = 0; col < shape.cols; ++col, ++p) {
        if (col > 0) visit(p - 1, p, ucm2(2 * row + 1, 2 * col));
        if (row > 0) visit(p - shape.cols, p, ucm2(2 * row, 2 * col + 1));
      }
    }
  };

  DisjointSets sets(shape.pixels());
  for_cracks([&](Index p, Index q, float level) {
    if (level == 0) sets.unite(p, q);
  });
  Grid<Label> leaves(shape);
  Label count = 0;
  for (Label p = 0; p < leaves.size(); ++p)
    leaves[p] = sets.find(p) == p ? ++count : leaves[sets.find(p)];

  std::vector<Border> cracks;
  for_cracks([&](Index p, Index q, float level) {
    if (leaves[p] != leaves[q]) cracks.push_back({leaves[p], leaves[q], 1, level});
  });
  return {std::move(leaves), merge_by_minimum(count, std::move(cracks), workers)};
}

}  // namespace figureground
