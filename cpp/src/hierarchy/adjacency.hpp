// Which regions touch, kept up to date as they merge.
#pragma once

#include <array>

#include "figureground/hierarchy/partition.hpp"

namespace figureground {

// Each region lists its borders through `next`, by half-borders
// 2·border + side; dead ones are unlinked when a search next passes them.
class Adjacency {
 public:
  struct Edge {
    std::array<Label, 2> ends;
    std::array<std::int32_t, 2> next;
    float cracks;  // 0 once dead
    float strength;
  };

  explicit Adjacency(Label regions) : lists_(regions + 1) {}

  std::vector<Edge> edges;

  // Returns the edge that the border is now part of.
  std::int32_t add(const Border& border) {
    if (const std::int32_t known = find(border.a, border.b); known >= 0) {
      absorb(edges[known], border.cracks, border.strength);
      return known;
    }
    const auto half = static_cast<std::int32_t>(2 * edges.size());
    edges.push_back({{}, {}, border.cracks, border.strength});
    attach(half, border.a);
    attach(half + 1, border.b);
    return half / 2;
  }

  template <class Visit>
  void for_edges_of(Label region, const Visit& visit) const {
    for (auto half = lists_[region].head; half >= 0; half = edges[half / 2].next[half % 2]) {
      if (edges[half / 2].cracks > 0) visit(half / 2);
    }
  }

  // Contracts an edge, calls joined(edge, other) for each that takes in another, and returns the
  // region that remains and the one that is gone.
  template <class Joined>
  std::pair<Label, Label> contract(std::int32_t edge, const Joined& joined) {
    auto [kept, gone] = edges[edge].ends;
    if (lists_[kept].degree < lists_[gone].degree) std::swap(kept, gone);
    kill(edges[edge]);
    for (std::int32_t half = lists_[gone].head; half >= 0;) {
      Edge& moved = edges[half / 2];
      const std::int32_t following = moved.next[half % 2];
      if (moved.cracks > 0) {
        if (const std::int32_t twin = find(kept, moved.ends[1 - half % 2]); twin >= 0) {
          absorb(edges[twin], moved.cracks, moved.strength);
          kill(moved);
          joined(twin, half / 2);
        } else {
          attach(half, kept);
        }
      }
      half = following;
    }
    return {kept, gone};
  }

 private:
  struct List {
    std::int32_t head = -1;
    std::int32_t degree = 0;
  };

  static void absorb(Edge& edge, float cracks, float strength) {
    edge.cracks += cracks;
    edge.strength =
        std::max(edge.strength + (strength - edge.strength) * (cracks / edge.cracks), 0.0F);
  }

  void attach(std::int32_t half, Label region) {
    edges[half / 2].ends[half % 2] = region;
    edges[half / 2].next[half % 2] = std::exchange(lists_[region].head, half);
    ++lists_[region].degree;
  }

  void kill(Edge& edge) {
    edge.cracks = 0;
    for (const Label end : edge.ends) --lists_[end].degree;
  }

  // Searching the shorter list is cheap on a planar graph, and needs no hash table.
  std::int32_t find(Label a, Label b) {
    if (lists_[a].degree > lists_[b].degree) std::swap(a, b);
    for (std::int32_t* link = &lists_[a].head; *link >= 0;) {
      Edge& edge = edges[*link / 2];
      const std::int32_t side = *link % 2;
      if (edge.cracks == 0) {
        *link = edge.next[side];
      } else if (edge.ends[1 - side] == b) {
        return *link / 2;
      } else {
        link = &edge.next[side];
      }
    }
    return -1;
  }

  std::vector<List> lists_;
};

}  // namespace figureground
