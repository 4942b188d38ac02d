#include "convert.hpp"
#include "figureground/video/flow.hpp"
#include "figureground/video/matching.hpp"

namespace figureground::bindings {

void bind_video(py::module_& module) {
  module.def(
      "nearest_cosines",
      [](const Array<float>& cells, const Array<float>& samples) {
        return to_numpy(
            run(1, [&](Workers&) { return nearest_cosines(view(cells), view(samples)); }));
      },
      "cells"_a, "samples"_a);
  module.def(
      "backward_flow",
      [](const Array<std::uint8_t>& current, const Array<std::uint8_t>& previous, float down,
         float right, int threads) {
        return to_numpy(run(threads, [&](Workers& w) {
          return backward_flow(view(current), view(previous), down, right, w);
        }));
      },
      "current"_a, "previous"_a, "down"_a, "right"_a, "threads"_a);
}

}  // namespace figureground::bindings
