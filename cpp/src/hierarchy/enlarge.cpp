#include "figureground/hierarchy/enlarge.hpp"

#include <array>
#include <cmath>
#include <limits>

#include "figureground/core/disjoint_sets.hpp"

namespace figureground {
namespace {

constexpr float kColourPull = 0.7F;    // against the spatial weight, which runs from 0 to 1
constexpr float kNoiseVariance = 300;  // squared colour distances below this are not trusted
constexpr float kSmallestLeaf = 3;     // in reduced pixels
constexpr Index kRowsAtOnce = 16;  // of cells: threads that share a new page wait for each other

// The full-size positions that lie between the centres of reduced positions i − 1 and i.
struct Axis {
  std::vector<Index> starts;  // for i from 0 to the reduced size, then the full size
  std::vector<float> share;   // of the way from one centre to the next

  Axis(Index reduced, Index full) : starts(reduced + 2, full), share(full) {
    for (Index i = full - 1; i >= 0; --i) {
      const double at = (i + 0.5) * reduced / full + 0.5;
      starts[static_cast<Index>(at)] = i;
      share[i] = static_cast<float>(at - std::floor(at));
    }
    for (Index i = reduced; i >= 0; --i) starts[i] = std::min(starts[i], starts[i + 1]);
  }
};

using Corners = std::array<float, 4>;  // top left, top right, bottom left, bottom right

// The values at the two ends of a row that lies `share` of the way down a cell.
std::array<float, 2> row_ends(const Corners& v, float share) {
  return {v[0] + share * (v[2] - v[0]), v[1] + share * (v[3] - v[1])};
}

// A leaf that may claim pixels of a cell. Its score is bilinear in position and linear in colour.
struct Candidate {
  Label label = 0;
  float pixels = 0;
  float mean_order = 0;
  std::array<float, 3> colour{};
  Corners score{};
  Corners order{};
};

// The leaves within the 4×4 reduced pixels around one cell.
class Cell {
 public:
  std::span<const Candidate> gather(const ReducedScene& reduced, Index row, Index col) {
    // The weights of four positions as seen from the second; from the third they are mirrored.
    constexpr std::array<float, 4> kNearness{0.26F, 0.46F, 0.26F, 0.02F};
    constexpr std::array<Index, 4> kCorners{5, 6, 9, 10};
    const auto pixel = [&](Index i, Index j) {
      return std::clamp<Index>(row - 2 + i, 0, reduced.leaves.rows() - 1) * reduced.leaves.cols() +
             std::clamp<Index>(col - 2 + j, 0, reduced.leaves.cols() - 1);
    };
    std::array<Index, 16> around;
    for (Index k = 0; k < 16; ++k) around[k] = pixel(k / 4, k % 4);
    const Label own = reduced.leaves[around[0]];
    // Most cells lie within one leaf, where there is nothing to decide.
    if (own != 0 &&
        std::ranges::all_of(around, [&](Index p) { return reduced.leaves[p] == own; })) {
      candidates_[0].label = own;
      for (Index k = 0; k < 4; ++k) candidates_[0].order[k] = reduced.order[around[kCorners[k]]];
      return std::span(candidates_).first(1);
    }
    Index count = 0;
    float squares = 0;
    for (Index i = 0; i < 4; ++i) {
      for (Index j = 0; j < 4; ++j) {
        const Index p = around[4 * i + j];
        if (reduced.leaves[p] == 0) continue;
        Index at = 0;
        while (at < count && candidates_[at].label != reduced.leaves[p]) ++at;
        if (at == count) candidates_[count++] = {reduced.leaves[p]};
        Candidate& leaf = candidates_[at];
        leaf.pixels += 1;
        leaf.mean_order += reduced.order[p];
        for (Index k = 0; k < 3; ++k) {
          const float value = reduced.rgb[3 * p + k];
          leaf.colour[k] += value;
          squares += value * value;
        }
        for (Index k = 0; k < 4; ++k) {
          leaf.score[k] += kNearness[k < 2 ? i : 3 - i] * kNearness[k % 2 == 0 ? j : 3 - j];
        }
      }
    }

    const std::span leaves = std::span(candidates_).first(count);
    for (Candidate& leaf : leaves) {
      for (float& value : leaf.colour) value /= leaf.pixels;
      squares -= leaf.pixels * distance(leaf.colour, {});
      for (Index k = 0; k < 4; ++k) {
        const Index p = around[kCorners[k]];
        leaf.order[k] =
            reduced.leaves[p] == leaf.label ? reduced.order[p] : leaf.mean_order / leaf.pixels;
      }
    }
    weigh_colours(leaves, std::max(squares, 0.0F) / 16);
    return leaves;
  }

 private:
  static float distance(const std::array<float, 3>& a, const std::array<float, 3>& b) {
    return (a[0] - b[0]) * (a[0] - b[0]) + (a[1] - b[1]) * (a[1] - b[1]) +
           (a[2] - b[2]) * (a[2] - b[2]);
  }

  // Adds −|c − colour|², less the part that all leaves share, in units of the cell's contrast.
  // If the leaves' mean colours are close compared with the variance within them, this term is
  // small. The spatial weights then decide, which gives a smooth boundary.
  static void weigh_colours(std::span<Candidate> leaves, float variance) {
    float contrast = 0;
    for (const Candidate& a : leaves) {
      for (const Candidate& b : leaves) contrast = std::max(contrast, distance(a.colour, b.colour));
    }
    const float gain = kColourPull / (contrast + 2 * variance + kNoiseVariance);
    for (Candidate& leaf : leaves) {
      for (float& score : leaf.score) score -= gain * distance(leaf.colour, {});
      for (float& value : leaf.colour) value *= 2 * gain;
    }
  }

  std::array<Candidate, 16> candidates_;
};

// Gives each pixel of one row of a cell to the leaf with the highest score.
void assign_row(std::span<const Candidate> leaves, float down, std::span<const float> across,
                const std::uint8_t* rgb, Label* labels, float* order) {
  const auto along = [&](const std::array<float, 2>& ends, std::size_t col) {
    return ends[0] + across[col] * (ends[1] - ends[0]);
  };
  if (leaves.size() <= 1) {
    const Label label = leaves.empty() ? 0 : leaves[0].label;
    const auto ends = leaves.empty() ? std::array<float, 2>{} : row_ends(leaves[0].order, down);
    for (std::size_t col = 0; col < across.size(); ++col) {
      labels[col] = label;
      order[col] = along(ends, col);
    }
    return;
  }
  std::array<std::array<float, 2>, 16> scores;
  std::array<std::array<float, 2>, 16> orders;
  for (std::size_t k = 0; k < leaves.size(); ++k) {
    scores[k] = row_ends(leaves[k].score, down);
    orders[k] = row_ends(leaves[k].order, down);
  }
  for (std::size_t col = 0; col < across.size(); ++col, rgb += 3) {
    std::size_t best = 0;
    float highest = -std::numeric_limits<float>::infinity();
    for (std::size_t k = 0; k < leaves.size(); ++k) {
      const auto& c = leaves[k].colour;
      const float score = along(scores[k], col) + c[0] * rgb[0] + c[1] * rgb[1] + c[2] * rgb[2];
      best = score > highest ? k : best;
      highest = std::max(highest, score);
    }
    labels[col] = leaves[best].label;
    order[col] = along(orders[best], col);
  }
}

void assign_pixels(const ReducedScene& reduced, ConstView<std::uint8_t> rgb, Mask mask,
                   GridView<Label> labels, GridView<float> order, Workers& workers) {
  const Axis rows(reduced.leaves.rows(), rgb.rows());
  const Axis cols(reduced.leaves.cols(), rgb.cols());
  workers.for_chunks(reduced.leaves.rows() + 1, kRowsAtOnce, [&](Index begin, Index end) {
    Cell cell;
    for (Index i = begin; i < end; ++i) {
      for (Index j = 0; j <= reduced.leaves.cols(); ++j) {
        const auto leaves = cell.gather(reduced, i, j);
        const auto across =
            std::span(cols.share).subspan(cols.starts[j], cols.starts[j + 1] - cols.starts[j]);
        for (Index row = rows.starts[i]; !across.empty() && row < rows.starts[i + 1]; ++row) {
          const Index p = row * rgb.cols() + cols.starts[j];
          assign_row(leaves, rows.share[row], across, &rgb[3 * p], &labels[p], &order[p]);
        }
      }
    }
    if (mask.empty()) return;
    for (Index p = rows.starts[begin] * rgb.cols(); p < rows.starts[end] * rgb.cols(); ++p) {
      if (keeps(mask, p)) continue;
      labels[p] = 0;
      order[p] = 0;
    }
  });
}

// Moving boundaries breaks crumbs off the leaves and changes which leaves touch. So the pieces are
// found again, crumbs join their closest relatives, and the tree is rebuilt on the old levels.
MergeTree reconnect(GridView<Label> labels, const MergeTree& tree, double smallest,
                    Workers& workers) {
  const Ultrametric metric(tree);
  std::vector<Label> source = split_connected(labels, workers);
  const auto pieces = static_cast<Label>(source.size() - 1);
  Grid<double> area = region_sums<float>(labels, pieces, {nullptr, {}, 0}, workers);
  std::vector<Border> borders = find_borders(labels, workers);
  for (Border& border : borders) border.strength = metric.level(source[border.a], source[border.b]);
  std::ranges::stable_sort(borders, {}, &Border::strength);

  DisjointSets sets(pieces + 1);
  for (const Border& border : borders) {
    const Label a = sets.find(border.a);
    const Label b = sets.find(border.b);
    if (a == b || std::min(area[a], area[b]) >= smallest) continue;
    const Label root = sets.unite(a, b);
    source[root] = source[area[a] >= area[b] ? a : b];
    area[root] = area[a] + area[b];
  }

  std::vector<Label> leaf(pieces + 1, 0);
  Label count = 0;
  for (Label piece = 1; piece <= pieces; ++piece) {
    leaf[piece] = sets.find(piece) == piece ? ++count : leaf[sets.find(piece)];
  }
  relabel(labels, leaf, labels, workers);
  for (Border& border : borders) {
    const float level = metric.level(source[sets.find(border.a)], source[sets.find(border.b)]);
    border = {leaf[border.a], leaf[border.b], border.cracks, level};
  }
  std::erase_if(borders, [](const Border& border) { return border.a == border.b; });
  return merge_by_minimum(count, std::move(borders), workers);
}

}  // namespace

EnlargedScene enlarge(const ReducedScene& reduced, ConstView<std::uint8_t> rgb, Mask mask,
                      Workers& workers) {
  const Shape small = reduced.leaves.shape;
  require(small.pixels() > 0 && reduced.leaves.is(small) && reduced.order.is(small) &&
              reduced.rgb.is(small, 3),
          "the reduced image, leaves and order must have one shape");
  require(rgb.channels == 3 && !rgb.empty(), "the image must be (H, W, 3)");
  require_mask(mask, rgb.shape);
  EnlargedScene scene{{Grid<Label>(rgb.shape), {}}, Grid<float>(rgb.shape)};
  assign_pixels(reduced, rgb, mask, scene.hierarchy.leaves, scene.order, workers);
  const double smallest = kSmallestLeaf * rgb.shape.pixels() / small.pixels();
  scene.hierarchy.tree = reconnect(scene.hierarchy.leaves, reduced.tree, smallest, workers);
  return scene;
}

}  // namespace figureground
