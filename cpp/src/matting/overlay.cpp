#include "figureground/matting/overlay.hpp"

#include <Eigen/Core>
#include <cmath>

#include "figureground/core/filters.hpp"

namespace figureground {
namespace {

constexpr float kNearSigma = 1.5F;  // cells
constexpr float kFarSigma = 6;
constexpr float kFarShare = 0.003F;
constexpr float kDeadZone = 0.02F;  // of α, at either end

// Colours have a fourth lane, so that each is one register.
using Colour = Eigen::Array4f;
using Sums = Eigen::Array<float, 8, 1>;  // Σ of R, G, B and 1: the figure's, then the ground's

// All that a pixel needs. The columns' last entries are 0, 0, the offset and the weight.
using Record = Eigen::Array44f;
enum Column { kFigure, kGround, kSlopes, kMean };
constexpr Index kRecordSize = Record::SizeAtCompileTime;

Colour colour_of(const float* rgb, float last = 0) { return {rgb[0], rgb[1], rgb[2], last}; }
Colour colour_of(const std::uint8_t* rgb) { return Colour(rgb[0], rgb[1], rgb[2], 0); }

float purity(float share) {
  const float square = share * share;
  return square * square * square * square + 1e-9F;
}

// The layers are the mean colours of the pure cells around.
Grid<float> records_of(const LinearMatte& matte, Workers& workers) {
  const Shape shape = matte.cells.shape;
  Grid<float> sums(shape, Sums::SizeAtCompileTime);
  workers.for_rows(shape.rows, shape.cols, [&](Index row) {
    for (Index col = 0; col < shape.cols; ++col) {
      const float alpha = std::clamp(matte.cells(row, col, LinearMatte::kOffset), 0.0F, 1.0F);
      const Colour mean = colour_of(&matte.cells(row, col, LinearMatte::kMean), 1);
      Colour::Map(&sums(row, col, 0)) = purity(alpha) * mean;
      Colour::Map(&sums(row, col, 4)) = purity(1 - alpha) * mean;
    }
  });
  const Grid<float> near = gaussian_blur(sums, kNearSigma, workers);
  const Grid<float> far = gaussian_blur(sums, kFarSigma, workers);
  Grid<float> records(shape, kRecordSize);
  workers.for_rows(shape.rows, shape.cols, [&](Index row) {
    for (Index col = 0; col < shape.cols; ++col) {
      const float* cell = &matte.cells(row, col);
      const Sums around = Sums::Map(&near(row, col)) + kFarShare * Sums::Map(&far(row, col));
      auto record = Record::Map(&records(row, col));
      record.col(kFigure) = colour_of(around.data()) * (255 / around[3]);
      record.col(kGround) = colour_of(around.data() + 4) * (255 / around[7]);
      record.col(kSlopes) = colour_of(cell + LinearMatte::kSlopes) / 255;
      record.col(kMean) = colour_of(cell + LinearMatte::kMean) * 255;
      record(3, kSlopes) = cell[LinearMatte::kOffset];
      record(3, kMean) = std::clamp(matte.weight(row, col), 0.0F, 1.0F);
      require(std::isfinite(record.sum()), "the matte must be finite");
    }
  });
  return records;
}

void overlay_pixel(const Record& at, const Colour& seen, std::uint8_t* rgba) {
  const float model =
      at(3, kSlopes) + (at.col(kSlopes) * (seen - at.col(kMean))).head<3>().sum() - kDeadZone;
  const float alpha = std::min(std::max(0.0F, model / (1 - 2 * kDeadZone)), 1.0F);
  // The posterior mean of F, where both layers are as uncertain. α = 1 keeps the pixel.
  const Colour unexplained = seen - alpha * at.col(kFigure) - (1 - alpha) * at.col(kGround);
  const float gain = alpha / (alpha * alpha + (1 - alpha) * (1 - alpha));
  const Colour own = at.col(kFigure) + gain * unexplained;

  const float weight = at(3, kMean);
  const float fresh = weight * alpha;
  const float kept = (1 - weight) * rgba[3] / 255;
  Colour blend = (fresh * own + kept * colour_of(rgba)) / (fresh + kept + 1e-12F);
  blend[3] = 255 * (fresh + kept);
  const Eigen::Array4i levels = (blend + 0.5F).max(0.0F).min(255.0F).cast<int>();
  for (int k = 0; k < 4; ++k) rgba[k] = levels[3] == 0 ? 0 : levels[k];
}

}  // namespace

void overlay_matte(const LinearMatte& matte, ConstView<std::uint8_t> image,
                   GridView<std::uint8_t> rgba, Workers& workers) {
  const Shape shape = matte.weight.shape;
  const Shape span = matte.span;
  require(!matte.weight.empty() && matte.weight.is(shape) &&
              matte.cells.is(shape, LinearMatte::kChannels),
          "the matte's maps must have one shape");
  require(image.channels == 3 && rgba.is(image.shape, 4), "expected an RGB image and its cutout");
  require(image.shape.contains(matte.top, matte.left) && span.rows > 0 && span.cols > 0 &&
              span.rows <= image.rows() - matte.top && span.cols <= image.cols() - matte.left,
          "the matte must lie within the image");
  const Grid<float> records = records_of(matte, workers);
  std::vector<Between> columns(span.cols);
  std::vector<Index> ends(shape.cols, 0);  // of the pixels between each cell and the next
  for (Index col = 0; col < span.cols; ++col) {
    columns[col] = locate(col, static_cast<float>(shape.cols) / span.cols, shape.cols);
    ends[columns[col].low] = col + 1;
  }
  workers.for_rows(span.rows, span.cols, [&](Index row) {
    const Between y = locate(row, static_cast<float>(shape.rows) / span.rows, shape.rows);
    const auto at = [&](Index cell) -> Record {
      const auto upper = Record::Map(&records(y.low, cell));
      return upper + y.share * (Record::Map(&records(y.high, cell)) - upper);
    };
    const auto counts = [&](Index cell) {
      return matte.weight(y.low, cell) > 0 || matte.weight(y.high, cell) > 0;
    };
    for (Index col = 0, end = 0; col < span.cols; col = end) {
      const Between x = columns[col];
      end = ends[x.low];
      if (!counts(x.low) && !counts(x.high)) continue;
      const Record first = at(x.low);
      const Record change = at(x.high) - first;
      for (; col < end; ++col) {
        overlay_pixel(first + columns[col].share * change,
                      colour_of(&image(matte.top + row, matte.left + col)),
                      &rgba(matte.top + row, matte.left + col));
      }
    }
  });
}

}  // namespace figureground
