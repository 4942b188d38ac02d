#include "figureground/matting/matting.hpp"

#include "convert.hpp"

namespace figureground::bindings {

void bind_matting(py::module_& module) {
  using Bytes = Array<std::uint8_t>;
  module.def(
      "solve_matte",
      [](const Bytes& image, const Bytes& trimap, int threads) {
        Matte matte =
            run(threads, [&](Workers& w) { return solve_matte(view(image), view(trimap), w); });
        return std::tuple(to_numpy(std::move(matte.alpha)), to_numpy(std::move(matte.layers)));
      },
      "image"_a, "trimap"_a, "threads"_a);
  module.def(
      "overlay_matte",
      [](const Bytes& coarse, const Array<float>& alpha, const Bytes& layers,
         const Array<float>& weight, Index top, Index left, Index scale, const Bytes& image,
         Bytes& rgba, int threads) {
        const CoarseMatte matte{view(coarse), view(alpha), view(layers), view(weight),
                                top,          left,        scale};
        const auto target = mutable_view(rgba);
        run(threads, [&](Workers& w) { overlay_matte(matte, view(image), target, w); });
      },
      "coarse"_a, "alpha"_a, "layers"_a, "weight"_a, "top"_a, "left"_a, "scale"_a, "image"_a,
      "rgba"_a.noconvert(), "threads"_a);
}

}  // namespace figureground::bindings
