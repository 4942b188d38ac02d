#include "figureground/hierarchy/regroup.hpp"

#include <Eigen/Core>
#include <cmath>
#include <queue>

#include "figureground/hierarchy/watershed.hpp"
#include "hierarchy/adjacency.hpp"
#include "hierarchy/tree_builder.hpp"

namespace figureground {
namespace {

constexpr Index kPhotoPixels = 481 * 321;  // no larger region was seen in training
constexpr Index kRegionsPerPhoto = 200;    // where regrouping starts

using Features = Eigen::Matrix<float, kBorderFeatures + 1, 1>;

// Columns of the sums over a region.
enum Sum { kArea, kLightness, kA, kB, kRoughness, kEdges, kSums };

Grid<float> region_maps(const Appearance& look, Workers& workers) {
  const ConstView<float> light = look.lightness;
  Grid<float> maps(light.shape, kSums - 1);
  workers.for_rows(light.rows(), light.cols(), [&](Index r) {
    const Index above = std::max<Index>(r - 1, 0);
    const Index below = std::min(r + 1, light.rows() - 1);
    for (Index c = 0; c < light.cols(); ++c) {
      const float down = light(below, c) - light(above, c);
      const float right =
          light(r, std::min(c + 1, light.cols() - 1)) - light(r, std::max<Index>(c - 1, 0));
      const float roughness = std::sqrt(std::sqrt(down * down + right * right));
      std::ranges::copy(
          std::array{light(r, c), look.a(r, c), look.b(r, c), roughness, look.edges(r, c)},
          &maps(r, c));
    }
  });
  return maps;
}

class Regrouping {
 public:
  // `drawn` may be empty.
  Regrouping(ConstView<Label> leaves, const MergeTree& tree, const Appearance& look,
             ConstView<float> drawn, Workers& workers)
      : workers_(workers) {
    for (const auto& plane : {look.lightness, look.a, look.b, look.edges}) {
      require(plane.is(leaves.shape), "the maps must have the leaves' shape");
    }
    const Index wanted =
        std::max(kRegionsPerPhoto, leaves.size() * kRegionsPerPhoto / kPhotoPixels);
    kept_merges = std::clamp<Index>(tree.leaves - wanted, 0, std::ssize(tree.levels));
    region_of_leaf = Ultrametric(tree).regions_after(kept_merges);
    const Label count = std::ranges::max(region_of_leaf);
    Grid<Label> labels(leaves.shape);
    relabel(leaves, region_of_leaf, labels, workers);
    sums_ = region_sums<float>(labels, count, region_maps(look, workers), workers);

    graph_ = Adjacency(count);
    perimeter_.resize(count + 1);
    const std::vector<Border> arcs = weigh_arcs(labels, look.global, workers);
    const std::vector<Border> local = weigh_arcs(labels, look.local, workers);
    const std::vector<Border> target = drawn.empty() ? local : weigh_arcs(labels, drawn, workers);
    require_borders(arcs, count);
    totals_.resize(arcs.size(), Eigen::Array2f::Zero());
    for (std::size_t i = 0; i < arcs.size(); ++i) {
      totals_[graph_.add(arcs[i])] +=
          arcs[i].cracks * Eigen::Array2f(local[i].strength, target[i].strength);
      for (const Label side : {arcs[i].a, arcs[i].b}) perimeter_[side] += arcs[i].cracks;
    }
  }

  Index kept_merges = 0;
  std::vector<Label> region_of_leaf;

  // Merges across the lowest judge(features, mean of drawn, length) until none is left, and calls
  // merged(kept, gone, level) each time.
  template <class Judge, class Merged>
  void run(const Judge& judge, const Merged& merged) {
    using Entry = std::pair<float, std::int32_t>;
    std::priority_queue<Entry, std::vector<Entry>, std::greater<>> queue;
    std::vector<float> levels(graph_.edges.size());
    const auto assess = [&](std::int32_t id) {
      const float length = graph_.edges[id].cracks;
      levels[id] = judge(features(id), totals_[id][1] / length, length);
      require(std::isfinite(levels[id]), "the maps and the weights must be finite");
      queue.emplace(levels[id], id);
    };
    for (std::int32_t id = 0; id < std::ssize(levels); ++id) assess(id);
    for (Index step = 0; !queue.empty(); ++step) {
      workers_.check_every(step);
      const auto [level, id] = queue.top();
      queue.pop();
      const float length = graph_.edges[id].cracks;
      if (length == 0 || level != levels[id]) continue;
      const auto [kept, gone] = graph_.contract(
          id, [&](std::int32_t edge, std::int32_t other) { totals_[edge] += totals_[other]; });
      for (Index k = 0; k < kSums; ++k) sums_(kept, k) += sums_(gone, k);
      perimeter_[kept] += perimeter_[gone] - 2 * length;
      merged(kept, gone, level);
      graph_.for_edges_of(kept, assess);
    }
  }

 private:
  [[nodiscard]] Features features(std::int32_t id) const {
    const Adjacency::Edge& edge = graph_.edges[id];
    const auto pair_of = [&](Sum sum) -> Eigen::Array2f {
      const auto value = [&](Label region) {
        return static_cast<float>(sums_(region, sum) / (sum == kArea ? 1 : sums_(region, kArea)));
      };
      const float first = value(edge.ends[0]);
      const float second = value(edge.ends[1]);
      return {std::min(first, second), std::max(first, second)};
    };
    const auto gap = [&](Sum sum) { return pair_of(sum)[1] - pair_of(sum)[0]; };
    const double shorter = std::min(perimeter_[edge.ends[0]], perimeter_[edge.ends[1]]);
    const Eigen::Array2f area = pair_of(kArea).min(float{kPhotoPixels});
    Features x;
    x << edge.strength, totals_[id][0] / edge.cracks, std::log(std::min(edge.cracks, 2000.0F)),
        std::log(area[0]), std::log(area[1]), edge.cracks / std::max<float>(shorter, 1),
        std::sqrt(gap(kLightness)), std::sqrt(std::hypot(gap(kA), gap(kB))),
        std::sqrt(gap(kRoughness)), pair_of(kRoughness), pair_of(kEdges), 1;
    return x;
  }

  Workers& workers_;
  Adjacency graph_{0};
  Grid<double> sums_;
  std::vector<double> perimeter_;
  std::vector<Eigen::Array2f> totals_;  // along each edge, of the local contours and of `drawn`
};

}  // namespace

MergeTree regroup(ConstView<Label> leaves, const MergeTree& tree, const Appearance& appearance,
                  std::span<const float> weights, Workers& workers) {
  using Rows = Eigen::Matrix<float, kHiddenUnits + 1, kBorderFeatures + 1, Eigen::RowMajor>;
  require(std::ssize(weights) == Rows::SizeAtCompileTime + kHiddenUnits,
          "the number of weights is wrong");
  const Rows rows = Rows::Map(weights.data());
  const auto mix = Eigen::Matrix<float, kHiddenUnits, 1>::Map(&weights[Rows::SizeAtCompileTime]);
  Regrouping regions(leaves, tree, appearance, {}, workers);

  // The merges below the start stay, and each region there goes on from the node that it has
  // become.
  const Index kept = regions.kept_merges;
  MergeTree result{tree.leaves, tree.children, tree.levels};
  result.children.resize(2 * kept);
  result.levels.resize(kept);
  std::vector<Label> region_of_node(regions.region_of_leaf.begin() + 1,
                                    regions.region_of_leaf.end());
  for (Index i = 0; i < kept; ++i) region_of_node.push_back(region_of_node[tree.children[2 * i]]);
  std::vector<std::int32_t> node_of_region(tree.leaves + 1);
  for (std::int32_t node = 0; node < std::ssize(region_of_node); ++node)
    node_of_region[region_of_node[node]] = node;

  TreeBuilder builder(std::move(result), std::move(node_of_region));
  regions.run(
      [&](const Features& x, float, float) {
        constexpr float kFaint = 0.05F;  // with no contour at all there is no boundary
        const Eigen::Matrix<float, kHiddenUnits + 1, 1> units = rows.lazyProduct(x);
        const float logit =
            units[kHiddenUnits] + mix.dot(units.head<kHiddenUnits>().cwiseMax(0.0F));
        return std::min(x[0] / kFaint, 1.0F) / (1 + std::exp(-logit));
      },
      [&](Label a, Label b, float level) { builder.merge(a, b, level); });
  result = std::move(builder).finish();

  if (kept > 0 && kept < std::ssize(result.levels)) {  // fit the old levels in below the new ones
    const float top = result.levels[kept];
    const float scale =
        top / std::max(tree.levels[std::min(kept, std::ssize(tree.levels) - 1)], 1e-20F);
    for (Index i = 0; i < kept; ++i) result.levels[i] = std::min(result.levels[i] * scale, top);
  }
  return result;
}

Grid<float> border_samples(ConstView<Label> leaves, const MergeTree& tree,
                           const Appearance& appearance, ConstView<float> drawn, Workers& workers) {
  std::vector<float> values;
  Regrouping(leaves, tree, appearance, drawn, workers)
      .run(
          [&](const Features& x, float share, float length) {
            values.insert(values.end(), x.data(), x.data() + kBorderFeatures);
            values.insert(values.end(), {share, length});
            const float side = std::exp(x[3] / 2);  // of the smaller region
            return x[0] * side / (side + 4);
          },
          [](Label, Label, float) {});
  Grid<float> samples({std::ssize(values) / (kBorderFeatures + 2), kBorderFeatures + 2});
  std::ranges::copy(values, samples.row(0));
  return samples;
}

}  // namespace figureground
