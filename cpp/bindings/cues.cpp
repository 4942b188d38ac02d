#include "convert.hpp"
#include "figureground/cues/colour.hpp"
#include "figureground/cues/geometric_blur.hpp"
#include "figureground/cues/multiscale.hpp"
#include "figureground/cues/orientation.hpp"

namespace figureground::bindings {
namespace {

using Floats = Array<float>;

template <class Grids>
py::list to_list(Grids grids) {
  py::list arrays;
  for (auto& grid : grids) arrays.append(to_numpy(std::move(grid)));
  return arrays;
}

}  // namespace

void bind_cues(py::module_& module) {
  module.def(
      "to_lab",
      [](const Floats& rgb, int threads) {
        return to_list(run(threads, [&](Workers& w) { return to_lab(view(rgb), w); }));
      },
      "rgb"_a, "threads"_a);
  module.def(
      "multiscale_contours",
      [](const Floats& rgb, const Floats& weights, const OptionalMask& mask, int threads) {
        return to_list(run(threads, [&](Workers& w) {
          return multiscale_contours(view(rgb), view(weights), view_mask(mask), w);
        }));
      },
      "rgb"_a, "weights"_a, "mask"_a, "threads"_a);
  module.def(
      "estimate_normals",
      [](const Floats& edges, int threads) {
        return to_numpy(run(threads, [&](Workers& w) { return estimate_normals(view(edges), w); }));
      },
      "edges"_a, "threads"_a);
  module.def(
      "orient",
      [](const Floats& edges, const Floats& normals, float selectivity, int threads) {
        return to_numpy(run(threads, [&](Workers& w) {
          return orient(view(edges), view(normals), selectivity, w);
        }));
      },
      "edges"_a, "normals"_a, "selectivity"_a, "threads"_a);
  module.def(
      "thin_contours",
      [](const Floats& oriented, int threads) {
        auto thin = run(threads, [&](Workers& w) { return thin_contours(view(oriented), w); });
        return std::tuple(to_numpy(std::move(thin.strength)), to_numpy(std::move(thin.normal)));
      },
      "oriented"_a, "threads"_a);
  module.def(
      "geometric_blur",
      [](const Floats& thin, const Floats& normal, const Array<Index>& pixels, int threads) {
        return to_numpy(run(threads, [&](Workers& w) {
          return geometric_blur(view(thin), view(normal), flat(pixels), w);
        }));
      },
      "thin"_a, "normal"_a, "pixels"_a, "threads"_a);
  module.def(
      "shapeme_features",
      [](const Floats& thin, const Floats& normal, const Array<Index>& pixels,
         const Floats& shapemes, int threads) {
        return to_numpy(run(threads, [&](Workers& w) {
          return shapeme_features(view(thin), view(normal), flat(pixels), view(shapemes), w);
        }));
      },
      "thin"_a, "normal"_a, "pixels"_a, "shapemes"_a, "threads"_a);
}

}  // namespace figureground::bindings
