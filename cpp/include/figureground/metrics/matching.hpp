// One-to-one matching of nearby pixels: as many pairs as possible, and of those matchings the one
// with the least total distance.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "figureground/core/grid.hpp"
#include "figureground/core/workers.hpp"

namespace figureground::metrics {

// The set pixels of a binary image, numbered in raster order.
class PixelSet {
 public:
  explicit PixelSet(Mask flags);

  [[nodiscard]] Shape shape() const { return shape_; }
  [[nodiscard]] std::int32_t size() const { return before_.back(); }
  [[nodiscard]] Index pixel(std::int32_t number) const { return pixels_[number]; }

  // How many members precede `pixel`, which for a member is its number.
  [[nodiscard]] std::int32_t before(Index pixel) const { return before_[pixel]; }

 private:
  Shape shape_;
  Buffer<std::int32_t> before_;
  Buffer<std::int32_t> pixels_;
};

// Keeps the best matching between fixed `targets` and the `candidates` that are present, while
// candidates come and go. It is the Hungarian method with prices kept from one call to the next,
// so a change costs a search around that pixel and no more.
class Matcher {
 public:
  static constexpr std::int32_t kNone = -1;
  static constexpr Index kMaxLinks = Index{1} << 27;  // pairs within reach, at 16 bytes each

  // No candidate is present at first. `max_distance` is in pixels.
  Matcher(const PixelSet& candidates, Mask targets, double max_distance, Workers& workers);

  // Adds those of `candidates` that are absent, removes the others, and restores the best
  // matching. Appends to `flipped` a candidate each time it turns from single to matched or back.
  void toggle(std::span<const std::int32_t> candidates, std::vector<std::int32_t>& flipped);

  [[nodiscard]] Index targets() const { return std::ssize(target_pixels_); }

  // The pixel of the target that `candidate` is matched with, or kNone.
  [[nodiscard]] Index partner(std::int32_t candidate) const;

 private:
  struct Link {
    std::int32_t node;
    std::int32_t gain;  // of making this pair
  };
  // The prices of two linked nodes add up to at least the link's gain, and to just that if they are
  // partners. The matching is the best one when, besides, every single node has price zero.
  struct Node {
    std::int32_t price;
    std::int32_t partner;
    std::int32_t distance;  // in the current search
    std::int32_t parent;
  };

  void link(const PixelSet& candidates, double max_distance);
  [[nodiscard]] std::span<const Link> links(std::int32_t node) const;
  void settle(std::int32_t root, std::vector<std::int32_t>& flipped);

  Workers& workers_;
  std::int32_t first_target_;  // the nodes are the candidates, then the targets
  std::vector<std::int32_t> target_pixels_;
  Buffer<Node> nodes_;
  Buffer<std::int32_t> link_starts_;
  Buffer<Link> links_;

  // Scratch space.
  std::vector<std::int32_t> unsettled_, reached_;
  std::vector<std::uint64_t> queue_;
  Index steps_ = 0;
};

// The best matching of the set pixels of `a` and `b`: pixel of `a`, pixel of `b`, and so on.
std::vector<Index> match_pixels(Mask a, Mask b, double max_distance, Workers& workers);

}  // namespace figureground::metrics
