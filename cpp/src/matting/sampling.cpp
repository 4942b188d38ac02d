// Each unknown pixel searches all the known colours along the unknown band for the pair that it is
// a mix of. As in PatchMatch, it tries its neighbours' pairs and some at random.
#include <Eigen/Core>
#include <array>
#include <cmath>

#include "matting/stages.hpp"

namespace figureground::matting {
namespace {

constexpr int kTrials = 8;  // pairs that are tried at once
using Lanes = Eigen::Array<float, kTrials, 1>;

constexpr int kRounds = 5;
// These are in grey levels.
constexpr float kDistanceCost =
    0.7F;  // of a sample, for each time that it is as far as the nearest
constexpr float kMixCost = 5;
constexpr float kFitSigma = 4;        // a pair that misses the pixel by this much is half believed
constexpr float kLeastContrast = 70;  // and so is one whose colours are this far apart
constexpr float kSameColour = 12;
constexpr float kMixedFit = 0.3F;  // a guess that is neither 0 nor 1 counts for this much
constexpr Index kChunk = 1024;

struct Sample {
  float red, green, blue, row, col;
};

struct Pair {
  std::array<std::int32_t, 2> samples;  // of the ground, and of the figure
  float cost;
};

std::uint64_t scrambled(std::uint64_t bits) {  // SplitMix64
  bits = (bits + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

class PairSearch {
 public:
  PairSearch(ConstView<std::uint8_t> image, Trimap trimap, Workers& workers)
      : image_(image), trimap_(trimap), workers_(workers), number_(trimap.shape) {
    for (std::int32_t p = 0; p < trimap.size(); ++p) {
      number_[p] = is_unknown(trimap[p]) ? static_cast<std::int32_t>(unknown_.size()) : -1;
      if (number_[p] >= 0) unknown_.push_back(p);
    }
    pairs_.assign(unknown_.size(), {{-1, -1}, 0});
    if (unknown_.empty()) return;
    workers.for_each(2, [&](Index side) { gather(side); });
    per_distance_.resize(unknown_.size());
  }

  void search() {
    Buffer<Pair> next(pairs_.size());
    for (int round = 0; round < kRounds; ++round) {
      workers_.for_chunks(std::ssize(unknown_), kChunk, [&](Index begin, Index end) {
        for (Index i = begin; i < end; ++i) next[i] = improved(i, round, begin, next);
      });
      pairs_.swap(next);
    }
  }

  void write(Matte& matte) const {
    workers_.for_chunks(std::ssize(unknown_), kChunk, [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) write(i, matte);
    });
  }

 private:
  [[nodiscard]] Sample sample_at(Index p) const {
    const std::uint8_t* rgb = &image_[3 * p];
    const auto [row, col] = std::div(static_cast<int>(p), static_cast<int>(image_.cols()));
    return {1.0F * rgb[0], 1.0F * rgb[1], 1.0F * rgb[2], 1.0F * row, 1.0F * col};
  }

  template <class Visit>
  void for_neighbours(Index p, const Visit& visit) const {
    const Index cols = image_.cols();
    const Index col = static_cast<std::int32_t>(p) % static_cast<std::int32_t>(cols);
    if (col > 0) visit(p - 1);
    if (col + 1 < cols) visit(p + 1);
    if (p >= cols) visit(p - cols);
    if (p + cols < trimap_.size()) visit(p + cols);
  }

  // One side's samples in order of brightness, and the nearest of them to each unknown pixel.
  void gather(Index side) {
    const std::uint8_t code = side == 0 ? 0 : 255;
    std::vector<std::pair<std::int32_t, std::int32_t>> rim;  // brightness and pixel
    const auto add = [&](Index q) {
      rim.emplace_back(image_[3 * q] + image_[3 * q + 1] + image_[3 * q + 2], q);
    };
    for (const std::int32_t p : unknown_) {
      for_neighbours(p, [&](Index q) {
        if (trimap_[q] == code) add(q);
      });
    }
    if (rim.empty()) add(std::ranges::find(trimap_.values(), code) - trimap_.values().begin());
    std::ranges::sort(rim);

    std::vector<std::int32_t> queue;
    const auto spread = [&](Index from, std::int32_t sample) {
      for_neighbours(from, [&](Index q) {
        if (number_[q] < 0 || pairs_[number_[q]].samples[side] >= 0) return;
        pairs_[number_[q]].samples[side] = sample;
        queue.push_back(number_[q]);
      });
    };
    for (const auto& [brightness, pixel] : rim) {
      spread(pixel, static_cast<std::int32_t>(samples_[side].size()));
      samples_[side].push_back(sample_at(pixel));
    }
    for (Index head = 0; head < std::ssize(queue); ++head) {
      workers_.check_every(head);
      spread(unknown_[queue[head]], pairs_[queue[head]].samples[side]);
    }
    // An unknown island within the other side has no way to this one.
    for (Pair& pair : pairs_) pair.samples[side] = std::max(pair.samples[side], 0);
  }

  // `next` holds this round's pairs from `first` up to i.
  Pair improved(Index i, int round, Index first, const Buffer<Pair>& next) {
    const Sample own = sample_at(unknown_[i]);
    if (round == 0) {
      for (const int side : {0, 1}) {
        const Sample& nearest = samples_[side][pairs_[i].samples[side]];
        const float down = nearest.row - own.row;
        const float right = nearest.col - own.col;
        per_distance_[i][side] = kDistanceCost / (std::sqrt(down * down + right * right) + 1);
      }
    }
    std::uint64_t bits = scrambled(i * kRounds + round);
    const auto draw = [&](int count) {
      return static_cast<std::int32_t>(std::exchange(bits, bits >> count) & ((1U << count) - 1));
    };
    const auto neighbour = [&](Index down, Index right) {
      const Index row = static_cast<Index>(own.row) + down;
      const Index col = static_cast<Index>(own.col) + right;
      const Index j = number_.shape.contains(row, col) ? number_(row, col) : -1;
      return (j < 0 ? pairs_[i] : j >= first && j < i ? next[j] : pairs_[j]).samples;
    };
    const auto mine = pairs_[i].samples;
    // A step of any order of magnitude along the samples, which keeps the brightness alike.
    const auto shifted = [&](int side) {
      const auto count = static_cast<std::int32_t>(samples_[side].size());
      const std::int64_t step = std::int64_t{draw(10) - 512} * count >> (9 + draw(3));
      auto pair = mine;
      pair[side] =
          static_cast<std::int32_t>(std::clamp<std::int64_t>(mine[side] + step, 0, count - 1));
      return pair;
    };
    const auto near = neighbour(draw(3) - 3, draw(3) - 3);
    const auto far = neighbour(draw(5) - 15, draw(5) - 15);
    const std::array<std::array<std::int32_t, 2>, kTrials> trials{{mine,
                                                                   neighbour(0, -1),
                                                                   neighbour(-1, 0),
                                                                   near,
                                                                   {far[0], mine[1]},
                                                                   {mine[0], far[1]},
                                                                   shifted(0),
                                                                   shifted(1)}};
    const Lanes costs = costs_of(trials, own, per_distance_[i]);
    const float least = costs.minCoeff();
    int best = 0;
    while (best + 1 < kTrials && costs[best] != least) ++best;
    return {trials[best], least};
  }

  // The distance from the pixel's colour to the segment between the pair's, plus their distances.
  [[nodiscard]] Lanes costs_of(const std::array<std::array<std::int32_t, 2>, kTrials>& trials,
                               const Sample& own, std::array<float, 2> per_distance) const {
    std::array<Eigen::Array<float, kTrials, 5>, 2> offsets;  // from the pixel, in colour and place
    Lanes cost = Lanes::Zero();
    for (const int side : {0, 1}) {
      auto& to = offsets[side];
      const Sample* samples = samples_[side].data();
#pragma omp simd
      for (int k = 0; k < kTrials; ++k) {
        const Sample& sample = samples[trials[k][side]];
        to(k, 0) = sample.red - own.red;
        to(k, 1) = sample.green - own.green;
        to(k, 2) = sample.blue - own.blue;
        to(k, 3) = sample.row - own.row;
        to(k, 4) = sample.col - own.col;
      }
      cost += per_distance[side] * (to.col(3).square() + to.col(4).square()).sqrt();
    }
    Lanes along = Lanes::Zero();
    Lanes length = Lanes::Constant(1e-3F);
    Lanes from_ground = Lanes::Zero();
    for (int k = 0; k < 3; ++k) {
      const Lanes contrast = offsets[1].col(k) - offsets[0].col(k);
      along -= contrast * offsets[0].col(k);
      length += contrast.square();
      from_ground += offsets[0].col(k).square();
    }
    const Lanes alpha = (along / length).max(0.0F).min(1.0F);
    // Most pixels are pure, so a mix has a cost of its own.
    cost += kMixCost * (alpha * (1 - alpha) * 8).min(1.0F);
    return cost + (from_ground - alpha * (2 * along - alpha * length)).max(0.0F).sqrt();
  }

  void write(Index i, Matte& matte) const {
    const auto colour = [](const Sample& s) { return Eigen::Array3f(s.red, s.green, s.blue); };
    const Index p = unknown_[i];
    const Eigen::Array3f ground = colour(samples_[0][pairs_[i].samples[0]]);
    const Eigen::Array3f figure = colour(samples_[1][pairs_[i].samples[1]]);
    const Eigen::Array3f offset = colour(sample_at(p)) - ground;
    const float contrast = (figure - ground).square().sum() + 1e-3F;
    float alpha = std::clamp(((figure - ground) * offset).sum() / contrast, 0.0F, 1.0F);
    const float miss = (offset - alpha * (figure - ground)).square().sum();
    // Most pixels are pure, so one that is within the noise of a layer is taken to be that layer.
    if (std::min(alpha, 1 - alpha) * std::sqrt(contrast) < kSameColour) alpha = std::round(alpha);
    const float fit = contrast / (contrast + kLeastContrast * kLeastContrast) /
                      (1 + miss / (kFitSigma * kFitSigma));
    matte.alpha[p] = alpha;
    matte.fit[p] =
        static_cast<std::uint8_t>(1 + 254 * fit * fit * (alpha > 0 && alpha < 1 ? kMixedFit : 1));
  }

  ConstView<std::uint8_t> image_;
  Trimap trimap_;
  Workers& workers_;
  Grid<std::int32_t> number_;  // of each unknown pixel, and −1 at the others
  std::vector<std::int32_t> unknown_;
  std::array<std::vector<Sample>, 2> samples_;
  Buffer<Pair> pairs_;
  Buffer<std::array<float, 2>> per_distance_;
};

}  // namespace

void sample_pairs(ConstView<std::uint8_t> image, Trimap trimap, Matte& matte, Workers& workers) {
  PairSearch search(image, trimap, workers);
  search.search();
  search.write(matte);
}

}  // namespace figureground::matting
