#include "figureground/matting/matting.hpp"

#include "convert.hpp"
#include "figureground/matting/overlay.hpp"

namespace figureground::bindings {

void bind_matting(py::module_& module) {
  using Bytes = Array<std::uint8_t>;
  module.def(
      "solve_matte",
      [](const Bytes& image, const Bytes& trimap, int threads) {
        return to_numpy(
            run(threads, [&](Workers& w) { return solve_matte(view(image), view(trimap), w); }));
      },
      "image"_a, "trimap"_a, "threads"_a);
  module.def(
      "overlay_matte",
      [](const Array<float>& cells, const Array<float>& weight, Index top, Index left, Index rows,
         Index cols, const Bytes& image, Bytes& rgba, int threads) {
        const LinearMatte matte{view(cells), view(weight), top, left, {rows, cols}};
        const auto target = mutable_view(rgba);
        run(threads, [&](Workers& w) { overlay_matte(matte, view(image), target, w); });
      },
      "cells"_a, "weight"_a, "top"_a, "left"_a, "rows"_a, "cols"_a, "image"_a, "rgba"_a.noconvert(),
      "threads"_a);
}

}  // namespace figureground::bindings
