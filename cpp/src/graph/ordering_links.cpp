#include "figureground/graph/ordering_links.hpp"

#include <cmath>
#include <limits>
#include <numbers>

#include "figureground/core/disjoint_sets.hpp"

namespace figureground {
namespace {

Index nearest(float offset) { return static_cast<Index>(offset + std::copysign(0.5F, offset)); }

// A number for each 4-connected part of the mask; nothing if there is no mask.
Buffer<Node> parts_of(Mask mask, Workers& workers) {
  if (mask.data == nullptr) return {};
  DisjointSets sets(mask.size());
  const auto cols = static_cast<Node>(mask.cols());
  for (Node p = 0; p < mask.size(); ++p) {
    workers.check_every(p);
    if (mask[p] == 0) continue;
    if (p % cols > 0 && mask[p - 1] != 0) sets.unite(p, p - 1);
    if (p >= cols && mask[p - cols] != 0) sets.unite(p, p - cols);
  }
  Buffer<Node> parts(mask.size());
  for (Node p = 0; p < mask.size(); ++p) parts[p] = sets.find(p);
  return parts;
}

void add_links_of_row(ConstView<float> edges, ConstView<float> ownership,
                      ConstView<float> known_order, std::span<const Node> parts, Mask mask,
                      const OrderingOptions& options, Index row, std::vector<Link>& links) {
  const Shape shape = edges.shape;
  constexpr float kLargestStep = std::numbers::pi_v<float> / 2;
  const std::complex<float> plain_step = std::polar(options.alpha, options.phi);
  const auto step = [&](Node front, Node back) {
    if (known_order.empty()) return plain_step;
    const float angle = options.phi * (known_order[front] - known_order[back]);
    return std::polar(options.alpha, std::clamp(angle, -kLargestStep, kLargestStep));
  };
  for (Index col = 0; col < shape.cols; ++col) {
    const float strength = edges(row, col);
    if (!(strength > options.tau) || !keeps(mask, row * shape.cols + col)) continue;
    const float down = ownership(row, col, 0);
    const float right = ownership(row, col, 1);
    const float confidence = std::sqrt(down * down + right * right);
    if (!(confidence > 1e-6F && confidence < 1e6F)) continue;

    // The pixel at a signed distance towards the figure, or −1.
    const auto towards = [&](float distance) -> Index {
      const Index r = row + nearest(distance * down / confidence);
      const Index c = col + nearest(distance * right / confidence);
      const bool joined =
          shape.contains(r, c) &&
          (parts.empty() || parts[r * shape.cols + c] == parts[row * shape.cols + col]);
      return joined ? r * shape.cols + c : -1;
    };
    const auto exceeds = [&](Index pixel) { return pixel >= 0 && edges[pixel] > strength; };
    if (exceeds(towards(1)) || exceeds(towards(-1))) continue;

    for (const float distance : options.distances) {
      const auto front = static_cast<Node>(towards(distance));
      const auto back = static_cast<Node>(towards(-distance));
      if (front < 0 || back < 0) continue;
      const std::complex<float> weight = std::min(confidence, 1.0F) * strength * step(front, back);
      links.push_back({front, back, weight});
      links.push_back({back, front, std::conj(weight)});
    }
  }
}

}  // namespace

std::vector<std::vector<Link>> ordering_links_by_row(ConstView<float> edges,
                                                     ConstView<float> ownership, Mask mask,
                                                     const OrderingOptions& options,
                                                     Workers& workers,
                                                     ConstView<float> known_order) {
  require(edges.channels == 1 && ownership.is(edges.shape, 2),
          "edges must be (H, W) and ownership (H, W, 2)");
  require(edges.size() < std::numeric_limits<Node>::max(), "too many pixels");
  require(options.alpha >= 0 && std::isfinite(options.phi), "alpha or phi is out of range");
  for (const float r : options.distances) require(r >= 1 && r <= 1e4F, "r must be 1 to 10,000");
  require(known_order.empty() || known_order.is(edges.shape), "the known order must be (H, W)");
  require_mask(mask, edges.shape);
  if (options.alpha == 0 || edges.empty()) return {};

  const Buffer<Node> parts = parts_of(mask, workers);
  std::vector<std::vector<Link>> found(edges.rows());
  workers.for_rows(edges.rows(), edges.cols(), [&](Index row) {
    add_links_of_row(edges, ownership, known_order, parts, mask, options, row, found[row]);
  });
  return found;
}

std::vector<Link> ordering_links(ConstView<float> edges, ConstView<float> ownership, Mask mask,
                                 const OrderingOptions& options, Workers& workers,
                                 ConstView<float> known_order) {
  const auto found = ordering_links_by_row(edges, ownership, mask, options, workers, known_order);
  // Sorting stably keeps the sums for (p, q) and (q, p) in one order, so they stay conjugate.
  std::vector<std::vector<Link>> starting(edges.rows());
  const auto cols = static_cast<Node>(edges.cols());
  for (const auto& links : found) {
    for (const Link& link : links) starting[link.from / cols].push_back(link);
  }
  const auto key = [](const Link& link) { return (std::int64_t{link.from} << 32) | link.to; };
  workers.for_rows(edges.rows(), edges.cols(),
                   [&](Index row) { std::ranges::stable_sort(starting[row], {}, key); });

  std::vector<Link> summed;
  for (const auto& links : starting) {
    for (const Link& link : links) {
      if (!summed.empty() && key(summed.back()) == key(link)) {
        summed.back().weight += link.weight;
      } else {
        summed.push_back(link);
      }
    }
  }
  return summed;
}

}  // namespace figureground
