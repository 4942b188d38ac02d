#include <Eigen/Core>
#include <cmath>
#include <limits>

#include "matting/stages.hpp"

namespace figureground {
namespace {

using Colour = Eigen::Array3f;

constexpr float kNoise = 400;       // squared grey levels: layers this alike tell nothing of α
constexpr float kDeadZone = 0.01F;  // of α, at either end

Colour colour_of(const std::uint8_t* rgb) { return Colour(rgb[0], rgb[1], rgb[2]); }

// What a coarse matte holds at a point between its pixels.
struct Interpolated {
  Colour seen = Colour::Zero();
  Colour figure = Colour::Zero();
  Colour ground = Colour::Zero();
  float alpha = 0;
  float weight = 0;
  float solved = 0;  // the share of the pixels around that have layers

  Interpolated(const CoarseMatte& matte, float row, float col) {
    row = std::clamp<float>(row, 0, matte.alpha.rows() - 1);
    col = std::clamp<float>(col, 0, matte.alpha.cols() - 1);
    const auto top = static_cast<Index>(row);
    const auto left = static_cast<Index>(col);
    for (const Index r : {top, top + 1}) {
      for (const Index c : {left, left + 1}) {
        const float share = (1 - std::abs(row - r)) * (1 - std::abs(col - c));
        if (share > 0) add(matte, r * matte.alpha.cols() + c, share);
      }
    }
    figure = solved > 0 ? Colour(figure / solved) : seen;
    ground = solved > 0 ? Colour(ground / solved) : seen;
  }

 private:
  void add(const CoarseMatte& matte, Index pixel, float share) {
    seen += share * colour_of(&matte.image[3 * pixel]);
    alpha += share * matte.alpha[pixel];
    weight += share * matte.weight[pixel];
    const std::uint8_t* layers = &matte.layers[kLayers * pixel];
    if (layers[kFit] == 0) return;
    figure += share * colour_of(layers + kFigureRgb);
    ground += share * colour_of(layers + kGroundRgb);
    solved += share;
  }
};

void overlay_pixel(const Interpolated& at, const Colour& seen, std::uint8_t* rgba) {
  const Colour contrast = at.figure - at.ground;
  const float detail = (contrast * (seen - at.seen)).sum() / (contrast.square().sum() + kNoise);
  const float freedom = std::min(12 * at.alpha * (1 - at.alpha), 1.0F);
  const float alpha =
      std::clamp((at.alpha + freedom * detail - kDeadZone) / (1 - 2 * kDeadZone), 0.0F, 1.0F);
  // What the mix leaves unexplained goes to the figure in proportion to α, so α = 1 keeps the
  // pixel.
  const Colour own = at.figure + alpha * (seen - at.ground - alpha * contrast);

  const float fresh = std::clamp(at.weight, 0.0F, 1.0F) * alpha;
  const float kept = std::clamp(1 - at.weight, 0.0F, 1.0F) * rgba[3] / 255;
  const Colour blend = (fresh * own + kept * colour_of(rgba)) / (fresh + kept + 1e-12F);
  rgba[3] = static_cast<std::uint8_t>(std::min(255 * (fresh + kept) + 0.5F, 255.0F));
  for (int k = 0; k < 3; ++k) {
    rgba[k] =
        rgba[3] == 0 ? 0 : static_cast<std::uint8_t>(std::clamp(blend[k] + 0.5F, 0.0F, 255.0F));
  }
}

}  // namespace

Matte solve_matte(ConstView<std::uint8_t> image, Trimap trimap, Workers& workers) {
  require(image.channels == 3 && trimap.is(image.shape) && !image.empty(),
          "expected an RGB image and a trimap of its shape");
  require(trimap.size() < std::numeric_limits<std::int32_t>::max(), "too many pixels");
  Matte matte{Grid<float>(image.shape), Grid<std::uint8_t>(image.shape, kLayers)};
  const auto [least, most] = std::ranges::minmax(trimap.values());
  // With only one side known, all that is unknown belongs to it.
  const std::uint8_t least_figure = least == 0 ? 255 : 1;
  workers.for_rows(image.rows(), image.cols(), [&](Index row) {
    std::fill_n(matte.layers.row(row), kLayers * image.cols(), 0);
    std::transform(trimap.row(row), trimap.row(row + 1), matte.alpha.row(row),
                   [=](std::uint8_t code) { return code >= least_figure ? 1.0F : 0.0F; });
  });
  if (least != 0 || most != 255) return matte;
  matting::sample_pairs(image, trimap, matte, workers);
  matting::smooth_alpha(image, trimap, matte, workers);
  return matte;
}

void overlay_matte(const CoarseMatte& matte, ConstView<std::uint8_t> image,
                   GridView<std::uint8_t> rgba, Workers& workers) {
  const Shape shape = matte.alpha.shape;
  require(matte.alpha.is(shape) && matte.weight.is(shape) && matte.image.is(shape, 3) &&
              matte.layers.is(shape, kLayers),
          "the matte's maps must have one shape");
  require(image.channels == 3 && rgba.is(image.shape, 4), "expected an RGB image and its cutout");
  require(image.shape.contains(matte.top, matte.left) && matte.scale >= 1 && matte.scale <= 4096,
          "the matte must start within the image, at a scale from 1 to 4096");
  const Index rows = std::min(shape.rows * matte.scale, image.rows() - matte.top);
  const Index cols = std::min(shape.cols * matte.scale, image.cols() - matte.left);
  const auto coarse = [&](Index fine) { return (fine + 0.5F) / matte.scale - 0.5F; };
  workers.for_rows(rows, cols, [&](Index row) {
    const float* weights = matte.weight.row(row / matte.scale);
    for (Index cell = 0, first = 0; first < cols; ++cell, first += matte.scale) {
      for (Index col = first; weights[cell] > 0 && col < std::min(first + matte.scale, cols);
           ++col) {
        const Interpolated at(matte, coarse(row), coarse(col));
        require(std::isfinite(at.alpha + at.weight), "the matte must be finite");
        overlay_pixel(at, colour_of(&image(matte.top + row, matte.left + col)),
                      &rgba(matte.top + row, matte.left + col));
      }
    }
  });
}

}  // namespace figureground
