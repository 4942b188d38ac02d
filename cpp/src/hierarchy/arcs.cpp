#include <array>
#include <bit>
#include <cmath>
#include <numbers>

#include "figureground/hierarchy/watershed.hpp"

namespace figureground {
namespace {

// Corner (r, c) is above and to the left of pixel (r, c).
struct Corner {
  std::int32_t row;
  std::int32_t col;
  auto operator<=>(const Corner&) const = default;
};

// A corner's code has a bit for each direction in which a crack leaves it: right, down, left, up.
constexpr std::array<Corner, 4> kSteps{{{0, 1}, {1, 0}, {0, -1}, {-1, 0}}};
constexpr std::uint8_t kCracks = 15;
constexpr std::uint8_t kJunction = 16;
constexpr std::uint8_t kTopLeft = 3;  // cracks to the right and down, and no others

// A piece is split where it leaves its chord by more than both of these.
constexpr float kBendPixels = 2;
constexpr float kBendShare = 0.05F;

Grid<std::uint8_t> corner_codes(ConstView<Label> labels, Workers& workers) {
  Grid<std::uint8_t> codes({labels.rows() + 1, labels.cols() + 1});
  const std::vector<Label> outside(labels.cols(), 0);
  const auto encode = [](Label a, Label b, Label c, Label d) {  // a b above c d
    const auto crack = [](Label p, Label q) { return int{p != q} & int{p != 0} & int{q != 0}; };
    const int right = crack(b, d);
    const int down = crack(c, d);
    const int left = crack(a, c);
    const int up = crack(a, b);
    const int degree = right + down + left + up;
    const int rim = int{a == 0} | int{b == 0} | int{c == 0} | int{d == 0};
    const int junction = int{degree > 2} | (rim & int{degree > 0});
    return static_cast<std::uint8_t>(right + 2 * down + 4 * left + 8 * up + kJunction * junction);
  };
  workers.for_rows(codes.rows(), codes.cols(), [&](Index row) {
    const Label* above = row > 0 ? labels.row(row - 1) : outside.data();
    const Label* below = row < labels.rows() ? labels.row(row) : outside.data();
    const Index cols = labels.cols();
    std::uint8_t* out = codes.row(row);
    out[0] = encode(0, above[0], 0, below[0]);
    for (Index c = 1; c < cols; ++c)
      out[c] = encode(above[c - 1], above[c], below[c - 1], below[c]);
    out[cols] = encode(above[cols - 1], 0, below[cols - 1], 0);
  });
  return codes;
}

class ArcTracer {
 public:
  ArcTracer(ConstView<Label> labels, ConstView<float> oriented, ConstView<std::uint8_t> codes,
            GridView<std::uint8_t> traced, std::vector<Border>& arcs)
      : labels_(labels), oriented_(oriented), codes_(codes), traced_(traced), arcs_(arcs) {}

  // Follows the arc that leaves `start`, and records it unless that falls to its other end.
  void trace(Corner start, int first_direction) {
    points_.assign(1, start);
    Corner at = start;
    int back = 0;
    for (int direction = first_direction;;) {
      at = {at.row + kSteps[direction].row, at.col + kSteps[direction].col};
      points_.push_back(at);
      back = direction ^ 2;
      const unsigned code = codes_(at.row, at.col);
      if ((code & kJunction) != 0 || at == start) break;
      direction = std::countr_zero(code & ~(1U << back));
    }
    if (std::pair(at, back) < std::pair(start, first_direction)) return;

    const Index cracks = std::ssize(points_) - 1;
    for (Index i = 1; i < cracks; ++i) traced_(points_[i].row, points_[i].col) = 1;
    const auto [p, q] = sides(0);
    arcs_.push_back({labels_[p], labels_[q], static_cast<float>(cracks), total() / cracks});
  }

 private:
  // The two pixels beside crack i.
  [[nodiscard]] std::pair<Index, Index> sides(Index i) const {
    const Corner first = std::min(points_[i], points_[i + 1]);
    const Index pixel = first.row * labels_.cols() + first.col;
    return {pixel - (points_[i].row == points_[i + 1].row ? labels_.cols() : 1), pixel};
  }

  // The point at which to split a piece, or 0 if it is straight enough.
  [[nodiscard]] Index bend(Index begin, Index end) const {
    if (end - begin <= 2 * kBendPixels) return 0;
    const Corner from = points_[begin];
    const float down = points_[end].row - from.row;
    const float right = points_[end].col - from.col;
    const float chord = std::sqrt(down * down + right * right);
    if (chord == 0) return (begin + end) / 2;
    Index split = 0;
    float furthest = std::max(kBendPixels, kBendShare * chord) * chord;
    for (Index i = begin + 1; i < end; ++i) {
      const float away =
          std::abs((points_[i].row - from.row) * right - (points_[i].col - from.col) * down);
      if (away > furthest) {
        furthest = away;
        split = i;
      }
    }
    return split;
  }

  float total() {
    const Index channels = oriented_.channels;
    float sum = 0;
    ends_.assign(1, std::ssize(points_) - 1);
    for (Index begin = 0; !ends_.empty();) {
      const Index end = ends_.back();
      if (const Index split = bend(begin, end); split != 0) {
        ends_.push_back(split);
        continue;
      }
      const float normal = std::atan2(static_cast<float>(points_[end].col - points_[begin].col),
                                      static_cast<float>(points_[begin].row - points_[end].row));
      const auto turns = normal * std::numbers::inv_pi_v<float> + 2;
      const Index k = static_cast<Index>(std::lround(turns * channels)) % channels;
      for (; begin < end; ++begin) {
        const auto [p, q] = sides(begin);
        sum += std::max(oriented_[p * channels + k], oriented_[q * channels + k]);
      }
      ends_.pop_back();
    }
    return sum;
  }

  ConstView<Label> labels_;
  ConstView<float> oriented_;
  ConstView<std::uint8_t> codes_;
  GridView<std::uint8_t> traced_;
  std::vector<Border>& arcs_;
  std::vector<Corner> points_;
  std::vector<Index> ends_;
};

}  // namespace

std::vector<Border> weigh_arcs(ConstView<Label> labels, ConstView<float> oriented,
                               Workers& workers) {
  require(labels.channels == 1 && oriented.shape == labels.shape && !oriented.empty(),
          "the contours must have the labels' shape");
  const Grid<std::uint8_t> codes = corner_codes(labels, workers);
  Grid<std::uint8_t> traced(codes.shape, 1, 0);
  const Index band = 1 + 8192 / codes.cols();
  std::vector<std::vector<Border>> found(Workers::chunks(codes.rows(), band));
  workers.for_chunks(codes.rows(), band, [&](Index begin, Index end) {
    std::vector<Border> arcs;
    ArcTracer tracer(labels, oriented, codes, traced, arcs);
    for (std::int32_t row = begin; row < end; ++row) {
      for (std::int32_t col = 0; col < codes.cols(); ++col) {
        if (codes(row, col) < kJunction) continue;
        for (unsigned left = codes(row, col) & kCracks; left != 0; left &= left - 1) {
          tracer.trace({row, col}, std::countr_zero(left));
        }
      }
    }
    found[begin / band] = std::move(arcs);
  });

  // What is left are the outlines of islands, which have no junction. Each starts to the right.
  std::vector<Border> arcs;
  for (const auto& part : found) arcs.insert(arcs.end(), part.begin(), part.end());
  ArcTracer tracer(labels, oriented, codes, traced, arcs);
  for (std::int32_t row = 0; row < codes.rows(); ++row) {
    workers.check();
    for (std::int32_t col = 0; col < codes.cols(); ++col) {
      if (codes(row, col) == kTopLeft && traced(row, col) == 0) tracer.trace({row, col}, 0);
    }
  }
  return arcs;
}

}  // namespace figureground
