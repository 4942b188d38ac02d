#include "figureground/metrics/matching.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>

#include "metrics/checks.hpp"

namespace figureground::metrics {
namespace {

// A pair gains kPairGain less its distance, which is counted in steps of max_distance / kFarthest.
// One more pair thus outweighs moving half a million others, and three prices fit in 32 bits.
constexpr std::int32_t kFarthest = 1 << 10;
constexpr std::int32_t kPairGain = 1 << 29;
constexpr std::int32_t kAbsent = kPairGain + 1;  // a price that keeps every search away
constexpr std::int32_t kUnreached = std::numeric_limits<std::int32_t>::max();

// For each row offset from 0 up, the largest column offset within `radius`.
std::vector<Index> half_widths(double radius) {
  std::vector<Index> widths;
  for (auto width = static_cast<Index>(radius), row = Index{0}; row <= radius; ++row) {
    while (std::sqrt(static_cast<double>(row * row + width * width)) > radius) --width;
    widths.push_back(width);
  }
  return widths;
}

}  // namespace

PixelSet::PixelSet(Mask flags) : shape_(flags.shape) {
  require(flags.channels == 1, "a binary image must have one channel");
  require_countable(flags.shape);
  before_.resize(flags.size() + 1);
  pixels_.resize(flags.size() + 1);
  std::int32_t count = 0;
  for (std::int32_t pixel = 0; pixel < flags.size(); ++pixel) {
    before_[pixel] = count;
    pixels_[count] = pixel;
    count += flags[pixel] != 0;
  }
  before_.back() = count;
}

Matcher::Matcher(const PixelSet& candidates, Mask targets, double max_distance, Workers& workers)
    : workers_(workers), first_target_(candidates.size()) {
  require(targets.is(candidates.shape()), "the images to match must have the same shape");
  require(max_distance >= 0, "max_distance must not be negative");
  for (std::int32_t pixel = 0; pixel < targets.size(); ++pixel) {
    if (targets[pixel] != 0) target_pixels_.push_back(pixel);
  }
  nodes_.assign(first_target_, {kAbsent, kNone, kUnreached, kNone});
  nodes_.resize(first_target_ + target_pixels_.size(), {0, kNone, kUnreached, kNone});
  link(candidates, std::min(max_distance, std::hypot(targets.rows(), targets.cols())));
}

void Matcher::link(const PixelSet& candidates, double max_distance) {
  const auto [rows, cols] = candidates.shape();
  const std::vector<Index> widths = half_widths(max_distance);
  const Index reach = std::ssize(widths) - 1;
  // The candidates of one row that are near a target have consecutive numbers.
  const auto for_runs = [&, rows = rows, cols = cols](Index target, const auto& visit) {
    workers_.check_every(target);
    const Index row = target_pixels_[target] / cols, col = target_pixels_[target] % cols;
    for (Index r = std::max<Index>(row - reach, 0); r <= std::min(row + reach, rows - 1); ++r) {
      const Index width = widths[std::abs(r - row)];
      visit(candidates.before(r * cols + std::max<Index>(col - width, 0)),
            candidates.before(r * cols + std::min(col + width + 1, cols)), r - row, r * cols + col);
    }
  };

  Index count = 0;
  for (Index target = 0; target < targets(); ++target) {
    for_runs(target, [&](Index begin, Index end, Index, Index) { count += end - begin; });
    require(count <= kMaxLinks,
            "over 134 million pairs of pixels lie within max_distance of each other; "
            "use a smaller distance or smaller images");
  }

  links_.resize(2 * count);
  link_starts_.assign(nodes_.size() + 1, 0);
  const auto scale = static_cast<float>(kFarthest / std::max(max_distance, 1.0));
  auto next = static_cast<std::int32_t>(count);
  for (Index target = 0; target < targets(); ++target) {
    link_starts_[first_target_ + target] = next;
    for_runs(target, [&](std::int32_t begin, std::int32_t end, Index down, Index centre) {
      for (std::int32_t candidate = begin; candidate < end; ++candidate) {
        const Index across = candidates.pixel(candidate) - centre;
        const float distance = std::sqrt(static_cast<float>(down * down + across * across));
        links_[next++] = {candidate,
                          kPairGain - static_cast<std::int32_t>(std::rint(distance * scale))};
        ++link_starts_[candidate];
      }
    });
  }
  link_starts_.back() = next;

  // The same links as the candidates see them, each list filled from its end.
  std::partial_sum(link_starts_.begin(), link_starts_.begin() + first_target_,
                   link_starts_.begin());
  for (auto node = static_cast<std::int32_t>(nodes_.size()); node-- > first_target_;) {
    workers_.check_every(node);
    for (const Link& link : links(node)) links_[--link_starts_[link.node]] = {node, link.gain};
  }
}

std::span<const Matcher::Link> Matcher::links(std::int32_t node) const {
  return {links_.data() + link_starts_[node], links_.data() + link_starts_[node + 1]};
}

Index Matcher::partner(std::int32_t candidate) const {
  const std::int32_t node = nodes_[candidate].partner;
  return node == kNone ? kNone : target_pixels_[node - first_target_];
}

void Matcher::toggle(std::span<const std::int32_t> candidates, std::vector<std::int32_t>& flipped) {
  unsettled_.clear();
  for (const std::int32_t candidate : candidates) {
    Node& node = nodes_[candidate];
    if (node.price == kAbsent) {
      node.price = 0;
      for (const Link& link : links(candidate)) {
        node.price = std::max(node.price, link.gain - nodes_[link.node].price);
      }
      if (node.price > 0) unsettled_.push_back(candidate);
      continue;
    }
    node.price = kAbsent;
    if (node.partner == kNone) continue;
    flipped.push_back(candidate);
    unsettled_.push_back(node.partner);
    nodes_[node.partner].partner = kNone;
    node.partner = kNone;
  }

  // Taken in order along a contour, each pixel would push all those before it along. So scatter.
  constexpr std::uint64_t kLargePrime = 2654435761;
  for (std::uint64_t i = 0; i < unsettled_.size(); ++i) {
    const std::int32_t root = unsettled_[i * kLargePrime % unsettled_.size()];
    const Node& node = nodes_[root];
    if (node.partner == kNone && node.price > 0 && node.price != kAbsent) settle(root, flipped);
  }
}

// Dijkstra's search along alternating paths, for the cheapest way to put a single `root` right: a
// path to another single node, or to a node on the root's side that gives up its partner.
void Matcher::settle(std::int32_t root, std::vector<std::int32_t>& flipped) {
  Node* const nodes = nodes_.data();
  std::int32_t best = kUnreached, last = kNone;  // the path's length, and its end on the far side
  const auto scan = [&](std::int32_t from, std::int32_t distance) {
    const std::int32_t base = distance + nodes[from].price;
    if (base < best) best = base, last = nodes[from].partner;
    for (const Link& link : links(from)) {
      Node& to = nodes[link.node];
      const std::int32_t length = base - link.gain + to.price;
      if (length >= std::min(best, to.distance)) continue;
      to.parent = from;
      if (to.partner == kNone) {
        best = length, last = link.node;
        continue;
      }
      if (to.distance == kUnreached) reached_.push_back(link.node);
      to.distance = length;
      queue_.push_back(static_cast<std::uint64_t>(length) << 32 | link.node);
      std::ranges::push_heap(queue_, std::greater{});
    }
  };

  queue_.clear();
  reached_.clear();
  scan(root, 0);
  while (!queue_.empty()) {
    workers_.check_every(++steps_);
    const auto distance = static_cast<std::int32_t>(queue_.front() >> 32);
    const Node& node = nodes[static_cast<std::uint32_t>(queue_.front())];
    if (distance >= best) break;
    std::ranges::pop_heap(queue_, std::greater{});
    queue_.pop_back();
    if (distance == node.distance) scan(node.partner, distance);
  }

  nodes[root].price -= best;
  for (const std::int32_t index : reached_) {
    Node& node = nodes[index];
    const std::int32_t rise = std::max(best - node.distance, 0);
    node.price += rise;
    nodes[node.partner].price -= rise;
    node.distance = kUnreached;
  }
  if (last == kNone) return;

  const std::int32_t released = nodes[last].partner;
  if (released != kNone) nodes[released].partner = kNone;
  for (const std::int32_t end : {root, released == kNone ? last : released}) {
    if (end < first_target_) flipped.push_back(end);
  }
  while (last != kNone) {
    const std::int32_t parent = nodes[last].parent;
    nodes[last].partner = parent;
    last = std::exchange(nodes[parent].partner, last);
  }
}

std::vector<Index> match_pixels(Mask a, Mask b, double max_distance, Workers& workers) {
  const PixelSet candidates(a);
  Matcher matcher(candidates, b, max_distance, workers);
  std::vector<std::int32_t> all(candidates.size()), flipped;
  std::iota(all.begin(), all.end(), 0);
  matcher.toggle(all, flipped);

  std::vector<Index> pairs;
  for (const std::int32_t candidate : all) {
    const Index partner = matcher.partner(candidate);
    if (partner != Matcher::kNone)
      pairs.insert(pairs.end(), {candidates.pixel(candidate), partner});
  }
  return pairs;
}

}  // namespace figureground::metrics
