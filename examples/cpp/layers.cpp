// From contours and their ownership to two regions and their order.
#include <figureground/cues/orientation.hpp>
#include <figureground/eigen/embedding.hpp>
#include <figureground/graph/pixel_graph.hpp>
#include <figureground/hierarchy/spectral_contours.hpp>
#include <figureground/hierarchy/ucm.hpp>

#include <cmath>
#include <iostream>

namespace fg = figureground;

int main() try {
  // A disc that owns its outline.
  const fg::Shape shape{120, 160};
  fg::Grid<float> edges(shape);
  fg::Grid<float> ownership(shape, 2);
  for (fg::Index row = 0; row < shape.rows; ++row) {
    for (fg::Index col = 0; col < shape.cols; ++col) {
      const float down = 59.5F - row;
      const float right = 79.5F - col;
      const float distance = std::hypot(down, right);
      edges(row, col) = std::exp(-(distance - 35) * (distance - 35) / 2);
      ownership(row, col, 0) = down / distance;
      ownership(row, col, 1) = right / distance;
    }
  }

  fg::Workers workers(2);
  const fg::Mask everything;
  const auto links = fg::ordering_links(edges, ownership, everything, {}, workers);
  const auto graph = fg::pixel_graph(edges, everything, {}, links, workers);
  const auto [pairs, order] = fg::angular_embedding(graph.view(), {.tolerance = 0.02}, workers);

  auto contours = fg::spectral_contours({pairs.vectors.data, shape, pairs.vectors.cols()},
                                        fg::spectral_weights(pairs.values), 8, everything, workers);
  const auto local = fg::orient(edges, fg::estimate_normals(edges, workers), 0.7F, workers);
  fg::mix_contours(local, contours, 0.2F, 0.5F, workers);
  const auto [leaves, tree] = fg::owt_ucm(contours, everything, 0, workers);

  const auto region = fg::Ultrametric(tree).regions_after(tree.leaves - 2);
  const fg::Index centre = 60 * shape.cols + 80;
  std::cout << "The centre is in region " << region[leaves[centre]] << " and the corner in region "
            << region[leaves[0]] << ".\nThe centre is " << order[centre] - order[0]
            << " rad in front.\n";
  return region[leaves[centre]] != region[leaves[0]] && order[centre] > order[0] ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
