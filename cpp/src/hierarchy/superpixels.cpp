#include "figureground/hierarchy/superpixels.hpp"

#include <cmath>
#include <queue>

#include "hierarchy/adjacency.hpp"
#include "hierarchy/tree_builder.hpp"

namespace figureground {
namespace {

constexpr float kEvenness = 0.04F;  // the level of a boundary that doubles the cost of a merge

}  // namespace

std::vector<Label> merge_to_superpixels(ConstView<Label> pieces,
                                        std::span<const Label> leaf_of_piece, const MergeTree& tree,
                                        Index count, Workers& workers) {
  require(!leaf_of_piece.empty() && count >= 1, "expected some pieces, and a count of at least 1");
  const auto total = static_cast<Label>(leaf_of_piece.size() - 1);
  Grid<double> area = region_sums<float>(pieces, total, {nullptr, {}, 0}, workers);
  const Ultrametric metric(tree);
  Adjacency graph(total);
  for (Border border : find_borders(pieces, workers)) {
    border.strength = metric.level(leaf_of_piece[border.a], leaf_of_piece[border.b]);
    graph.add(border);
  }

  // As in Ward's linkage, a small region is cheap to take in. The size of the result keeps them
  // even, and a short border, which would make a straggling shape, counts against the merge.
  const auto cost = [&](std::int32_t id) {
    const Adjacency::Edge& edge = graph.edges[id];
    const double first = area[edge.ends[0]];
    const double second = area[edge.ends[1]];
    const double smaller = std::min(first, second);
    return static_cast<float>((edge.strength + kEvenness) * (first + second) * smaller /
                              edge.cracks * std::sqrt(first + second));
  };
  using Entry = std::pair<float, std::int32_t>;
  std::vector<Entry> entries(graph.edges.size());
  for (std::int32_t id = 0; id < std::ssize(entries); ++id) entries[id] = {cost(id), id};
  std::priority_queue queue(std::greater{}, std::move(entries));

  // An entry may be too low, as regions grow; it is then queued again.
  TreeBuilder builder(total);
  std::vector<std::int32_t> changed;
  for (Index left = total, step = 0; left > count && !queue.empty(); ++step) {
    workers.check_every(step);
    const auto [queued, id] = queue.top();
    queue.pop();
    if (graph.edges[id].cracks == 0) continue;
    if (const float now = cost(id); now > queued) {
      queue.emplace(now, id);
      continue;
    }
    changed.clear();
    const auto [kept, gone] =
        graph.contract(id, [&](std::int32_t edge, std::int32_t) { changed.push_back(edge); });
    area[kept] += area[gone];
    for (const std::int32_t edge : changed) queue.emplace(cost(edge), edge);
    builder.merge(kept, gone, 0);
    --left;
  }
  const MergeTree merged = std::move(builder).finish();
  return Ultrametric(merged).regions_after(std::ssize(merged.levels));
}

}  // namespace figureground
