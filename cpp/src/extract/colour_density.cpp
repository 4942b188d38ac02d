#include "figureground/extract/colour_density.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace figureground {
namespace {

constexpr float kLeastBandwidth = 1.0F / 255;
constexpr float kMostSteps = 56;  // across the samples' range
constexpr int kMargin = 3;        // nodes around the samples; the blur leaves the outermost at zero
constexpr ColourDensity::Pair kNextPictureFloors{3e-6F, 3e-4F};
constexpr Index kBatch = 512;

// Binning and interpolating each add a variance of 1/6, so the blur supplies the other 2/3. The
// taps sum to √(2π), which gives the whole kernel a peak of 1.
constexpr std::array<float, 3> kTaps = {1.2183F, 0.5803F, 0.0639F};

using Triple = Eigen::Array3f;
using Quad = Eigen::Array4f;  // both classes at two neighbouring values of s

std::pair<Triple, Triple> bounds(std::span<const Rgs> colours) {
  Triple low = Triple::Ones();
  Triple high = Triple::Zero();
  for (const Rgs& colour : colours) {
    low = low.min(Triple::Map(colour.data()));
    high = high.max(Triple::Map(colour.data()));
  }
  return {low.min(high), high};
}

bool is_share(float value) { return value >= 0 && value <= 1; }

}  // namespace

Rgs choose_bandwidth(std::span<const Rgs> colours, Index samples) {
  require(!colours.empty() && samples > 0, "a bandwidth needs at least one sample");
  Eigen::Array3d sum = Eigen::Array3d::Zero();
  Eigen::Array3d squares = Eigen::Array3d::Zero();
  for (const Rgs& colour : colours) {
    const Eigen::Array3d value = Triple::Map(colour.data()).cast<double>();
    sum += value;
    squares += value.square();
  }
  const auto count = static_cast<double>(colours.size());
  const Eigen::Array3d deviation = (squares / count - (sum / count).square()).max(0.0).sqrt();
  const Triple rule = (1.06 * std::pow(samples, -0.2) * deviation).cast<float>();
  const auto [low, high] = bounds(colours);
  const Triple bandwidth = rule.max((high - low) / kMostSteps).max(kLeastBandwidth);
  return {bandwidth[0], bandwidth[1], bandwidth[2]};
}

inline ColourDensity::Place ColourDensity::locate(const Rgs& colour) const {
  Place place{};
  for (int j = 0; j < 3; ++j) {
    const float free = (colour[j] - origin_[j]) * inverse_step_[j];
    const float position = std::min(last_[j], std::max(0.0F, free));
    const auto below = static_cast<std::int32_t>(position);
    place.offset += below * stride_[j];
    place.share[j] = position - static_cast<float>(below);
  }
  return place;
}

void ColourDensity::fit(const ColourModel& model) {
  require(model.colours.size() == model.figure.size(), "each sample needs one weight");
  require(std::ranges::all_of(model.figure, is_share), "the samples' weights must be in 0..1");
  for (const Rgs& colour : model.colours) {
    require(std::ranges::all_of(colour, is_share), "the samples' colours must be in 0..1");
  }
  const auto [low, high] = bounds(model.colours);
  std::int32_t size = 2;
  for (int j = 2; j >= 0; --j) {
    const float step = model.bandwidth[j];
    require(step >= kLeastBandwidth / 2 && step <= 1 && high[j] - low[j] <= 2 * kMostSteps * step,
            "a bandwidth must be at most 1, and at least 1/510 and 1/112 of the samples' range");
    const auto nodes = static_cast<std::int32_t>((high[j] - low[j]) / step) + 2 + 2 * kMargin;
    origin_[j] = low[j] - kMargin * step;
    inverse_step_[j] = 1 / step;
    last_[j] = static_cast<float>(nodes - 1) - 1e-4F;
    stride_[j] = size;
    size *= nodes;
  }
  nodes_.assign(size, 0.0F);

  const double figure_mass = std::accumulate(model.figure.begin(), model.figure.end(), 0.0);
  const double ground_mass = static_cast<double>(model.figure.size()) - figure_mass;
  // A class with less than one sample's worth of mass fades out, rather than being scaled up.
  const auto per_figure = static_cast<float>(1 / std::max(figure_mass, 1.0));
  const auto per_ground = static_cast<float>(1 / std::max(ground_mass, 1.0));
  for (std::size_t i = 0; i < model.colours.size(); ++i) {
    const auto [offset, share] = locate(model.colours[i]);
    const float figure = model.figure[i] * per_figure;
    const float ground = (1 - model.figure[i]) * per_ground;
    const Quad mass =
        Quad(figure, ground, figure, ground) * Quad(1 - share[2], 1 - share[2], share[2], share[2]);
    float* node = nodes_.data() + offset;
    Quad::Map(node) += (1 - share[0]) * (1 - share[1]) * mass;
    Quad::Map(node + stride_[1]) += (1 - share[0]) * share[1] * mass;
    Quad::Map(node + stride_[0]) += share[0] * (1 - share[1]) * mass;
    Quad::Map(node + stride_[0] + stride_[1]) += share[0] * share[1] * mass;
  }
  blur();
}

// The margins are empty, so each pass can treat the lattice as one long line.
void ColourDensity::blur() {
  scratch_.resize(nodes_.size());
  for (const Index step : stride_) {
    const Index inner = std::ssize(nodes_) - 4 * step;
    const auto shifted = [&](Index k) { return Eigen::ArrayXf::Map(&nodes_[k * step], inner); };
    auto result = Eigen::ArrayXf::Map(scratch_.data(), std::ssize(scratch_));
    result.head(2 * step) = result.tail(2 * step) = 0;
    result.segment(2 * step, inner) = kTaps[0] * shifted(2) + kTaps[1] * (shifted(1) + shifted(3)) +
                                      kTaps[2] * (shifted(0) + shifted(4));
    nodes_.swap(scratch_);
  }
}

ColourDensity::Pair ColourDensity::at(const Rgs& colour) const {
  const auto [offset, share] = locate(colour);
  const auto along_g = [&, g = share[1]](const float* node) -> Quad {
    return Quad::Map(node) + g * (Quad::Map(node + stride_[1]) - Quad::Map(node));
  };
  const Quad low = along_g(&nodes_[offset]);
  const Quad both = low + share[0] * (along_g(&nodes_[offset + stride_[0]]) - low);
  return {both[0] + share[2] * (both[2] - both[0]), both[1] + share[2] * (both[3] - both[1])};
}

void ColourDensity::log_ratio(std::span<const Rgs> colours, std::span<float> result,
                              Pair floors) const {
  require(!nodes_.empty() && colours.size() == result.size(), "each colour needs one result");
  using Batch = Eigen::Array<float, kBatch, 1>;
  Batch figure = Batch::Zero();
  Batch ground = Batch::Zero();
  for (Index begin = 0; begin < std::ssize(colours); begin += kBatch) {
    const Index count = std::min(kBatch, std::ssize(colours) - begin);
    for (Index i = 0; i < count; ++i) {
      const Pair pair = at(colours[begin + i]);
      figure[i] = pair.figure;
      ground[i] = pair.ground;
    }
    const Batch ratio = ((figure + floors.figure) / (ground + floors.ground)).log();
    std::copy_n(ratio.data(), count, &result[begin]);
  }
}

float significance(const ColourModel& model, const ColourDensity& density) {
  const auto figure = Eigen::ArrayXf::Map(model.figure.data(), std::ssize(model.figure));
  if (figure.size() == 0) return 0;
  Eigen::ArrayXf ratio(figure.size());
  density.log_ratio(model.colours, {ratio.data(), model.colours.size()});
  const float share = figure.mean();
  const float nats = (figure * ratio - (share * ratio.exp() + (1 - share)).log()).mean();
  return std::clamp(nats * std::numbers::log2e_v<float>, 0.0F, 1.0F);
}

Grid<float> colour_log_ratio(const ColourModel& model, ConstView<std::uint8_t> image,
                             Workers& workers) {
  require(image.channels == 3, "the image must be RGB");
  const ColourDensity density(model);
  Grid<float> result(image.shape);
  workers.for_chunks(image.shape.pixels(), 16 * kBatch, [&](Index begin, Index end) {
    Buffer<Rgs> colours(end - begin);
    for (Index i = begin; i < end; ++i) colours[i - begin] = to_rgs(&image[3 * i]);
    density.log_ratio(colours, result.values().subspan(begin, end - begin), kNextPictureFloors);
  });
  return result;
}

}  // namespace figureground
