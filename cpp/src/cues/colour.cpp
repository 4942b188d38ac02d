#include "figureground/cues/colour.hpp"

#include <Eigen/Core>

namespace figureground {

std::array<Grid<float>, 3> to_lab(ConstView<float> rgb, Workers& workers) {
  require(rgb.channels == 3, "the image must be (H, W, 3)");
  std::array lab{Grid<float>(rgb.shape), Grid<float>(rgb.shape), Grid<float>(rgb.shape)};
  workers.for_chunks(rgb.shape.pixels(), 1024, [&](Index begin, Index end) {
    const Index count = end - begin;
    Eigen::ArrayX3f c = Eigen::Array3Xf::Map(&rgb[3 * begin], 3, count).transpose();
    c = c.max(0.0F).min(1.0F);
    Eigen::ArrayX3f curve = (((c + 0.055F) / 1.055F).log() * 2.4F).exp();
    c = (c > 0.04045F).select(curve, c / 12.92F);

    // X, Y and Z over those of white, written about green so that a grey has three equal values.
    const Eigen::ArrayXf red = c.col(0) - c.col(1);
    const Eigen::ArrayXf blue = c.col(2) - c.col(1);
    c.col(0) = c.col(1) + 0.433953F * red + 0.189828F * blue;
    c.col(2) = c.col(1) + 0.017758F * red + 0.872766F * blue;
    c.col(1) += 0.212671F * red + 0.072169F * blue;
    curve = (c.max(1e-6F).log() / 3).exp();
    c = (c > 0.008856F).select(curve, 7.787F * c + 16.0F / 116);

    Eigen::ArrayXf::Map(&lab[0][begin], count) = 116 * c.col(1) - 16;
    Eigen::ArrayXf::Map(&lab[1][begin], count) = 500 * (c.col(0) - c.col(1));
    Eigen::ArrayXf::Map(&lab[2][begin], count) = 200 * (c.col(1) - c.col(2));
  });
  return lab;
}

}  // namespace figureground
