#include "convert.hpp"
#include "figureground/core/fill.hpp"
#include "figureground/core/filters.hpp"

namespace figureground::bindings {

void bind_core(py::module_& module) {
  module.def(
      "fill_masked",
      [](const Array<std::uint8_t>& image, const Array<bool>& mask, int threads) {
        const auto bytes = view(image);
        const auto kept = view_mask(mask);
        return to_numpy(run(threads, [&](Workers& w) { return fill_masked(bytes, kept, w); }));
      },
      "image"_a, "mask"_a, "threads"_a);
  module.def(
      "gaussian_blur",
      [](const Array<float>& image, float sigma, int threads) {
        return to_numpy(
            run(threads, [&](Workers& w) { return gaussian_blur(view(image), sigma, w); }));
      },
      "image"_a, "sigma"_a, "threads"_a);
  module.def(
      "channel_maximum",
      [](const Array<float>& image, int threads) {
        return to_numpy(run(threads, [&](Workers& w) { return channel_maximum(view(image), w); }));
      },
      "image"_a, "threads"_a);
  module.def(
      "resize",
      [](const Array<float>& image, std::int32_t rows, std::int32_t cols, int threads) {
        return to_numpy(
            run(threads, [&](Workers& w) { return resize(view(image), {rows, cols}, w); }));
      },
      "image"_a, "rows"_a, "cols"_a, "threads"_a);
}

}  // namespace figureground::bindings
