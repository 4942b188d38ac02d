#include <algorithm>
#include <limits>

#include "matting/stages.hpp"

namespace figureground {

Grid<float> solve_matte(ConstView<std::uint8_t> image, Trimap trimap, Workers& workers) {
  require(image.channels == 3 && trimap.is(image.shape) && !image.empty(),
          "expected an RGB image and a trimap of its shape");
  require(trimap.size() < std::numeric_limits<std::int32_t>::max(), "too many pixels");
  matting::Matte matte{Grid<float>(image.shape), Grid<std::uint8_t>(image.shape, 1, 0)};
  const auto [least, most] = std::ranges::minmax(trimap.values());
  // With only one side known, all that is unknown belongs to it.
  const std::uint8_t least_figure = least == 0 ? 255 : 1;
  workers.for_rows(image.rows(), image.cols(), [&](Index row) {
    std::transform(trimap.row(row), trimap.row(row + 1), matte.alpha.row(row),
                   [=](std::uint8_t code) { return code >= least_figure ? 1.0F : 0.0F; });
  });
  if (least == 0 && most == 255) {
    matting::sample_pairs(image, trimap, matte, workers);
    matting::smooth_alpha(image, trimap, matte, workers);
  }
  return std::move(matte.alpha);
}

}  // namespace figureground
