#include "eigen/components.hpp"

#include <limits>

#include "figureground/core/disjoint_sets.hpp"

namespace figureground::eigen {
namespace {

struct Survey {
  Index bandwidth = 0;
  bool chained = true;  // every node but the first has an earlier neighbour
};

Survey survey(std::span<const Index> starts, std::span<const Node> neighbours, Workers& workers) {
  constexpr Index kChunk = 8192;
  const Index nodes = std::ssize(starts) - 1;
  require(nodes >= 1 && nodes < std::numeric_limits<Node>::max() && starts.front() == 0 &&
              starts.back() == std::ssize(neighbours) && std::ranges::is_sorted(starts),
          "the graph's row starts are not valid");
  std::vector<Survey> parts(Workers::chunks(nodes, kChunk));
  workers.for_chunks(nodes, kChunk, [&](Index begin, Index end) {
    Survey part;
    for (Index p = begin; p < end; ++p) {
      Index low = p;
      Index high = p;
      for (Index e = starts[p]; e < starts[p + 1]; ++e) {
        low = std::min<Index>(low, neighbours[e]);
        high = std::max<Index>(high, neighbours[e]);
      }
      require(low >= 0 && high < nodes, "a neighbour is out of range");
      part = {std::max(part.bandwidth, high - p), part.chained && (low < p || p == 0)};
    }
    parts[begin / kChunk] = part;
  });
  return {std::ranges::max(parts, {}, &Survey::bandwidth).bandwidth,
          nodes > 1 && std::ranges::all_of(parts, &Survey::chained)};
}

// Cuthill-McKee, started from the node that a first search reaches last.
void order_breadth_first(std::span<const Index> starts, std::span<const Node> neighbours,
                         std::vector<Node>& members, Buffer<std::uint8_t>& visits,
                         Workers& workers) {
  const std::size_t size = members.size();
  for (const std::uint8_t pass : {1, 2}) {
    members = {members.back()};
    visits[members[0]] = pass;
    for (Index head = 0; head < std::ssize(members); ++head) {
      workers.check_every(head);
      for (Index e = starts[members[head]]; e < starts[members[head] + 1]; ++e) {
        if (std::exchange(visits[neighbours[e]], pass) != pass) members.push_back(neighbours[e]);
      }
    }
    require(members.size() == size, "the graph must be symmetric");
  }
}

}  // namespace

Components find_components(std::span<const Index> starts, std::span<const Node> neighbours,
                           Workers& workers) {
  const Survey found = survey(starts, neighbours, workers);
  const auto nodes = static_cast<Node>(starts.size() - 1);
  const bool banded = found.bandwidth <= nodes / 6;
  if (found.chained && banded) return {{}, {}, true};

  DisjointSets sets(nodes);
  for (Node p = 0; p < nodes; ++p) {
    workers.check_every(p);
    for (Index e = starts[p]; e < starts[p + 1]; ++e) {
      const Node q = neighbours[e];
      require(starts[q + 1] > starts[q], "the graph must be symmetric");
      sets.unite(p, q);
    }
  }
  Components result{{}, Buffer<Node>(nodes, 0)};
  Buffer<Node> component(nodes);
  for (Node p = 0; p < nodes; ++p) {
    if (starts[p + 1] == starts[p]) continue;
    if (sets.find(p) == p) {
      component[p] = static_cast<Node>(result.members.size());
      result.members.emplace_back();
    }
    result.members[component[sets.find(p)]].push_back(p);
  }
  Buffer<std::uint8_t> visits(nodes, 0);
  for (auto& members : result.members) {
    if (!banded) order_breadth_first(starts, neighbours, members, visits, workers);
    for (Index i = 0; i < std::ssize(members); ++i) result.position[members[i]] = i;
  }
  return result;
}

}  // namespace figureground::eigen
