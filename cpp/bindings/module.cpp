#include <pybind11/pybind11.h>

namespace figureground::bindings {

void bind_core(pybind11::module_& module);
void bind_cues(pybind11::module_& module);
void bind_graph(pybind11::module_& module);
void bind_eigen(pybind11::module_& module);
void bind_hierarchy(pybind11::module_& module);
void bind_extract(pybind11::module_& module);
void bind_metrics(pybind11::module_& module);
void bind_matting(pybind11::module_& module);
void bind_video(pybind11::module_& module);

}  // namespace figureground::bindings

PYBIND11_MODULE(FIGUREGROUND_MODULE, module) {
  using namespace figureground::bindings;
  bind_core(module);
  bind_cues(module);
  bind_graph(module);
  bind_eigen(module);
  bind_hierarchy(module);
  bind_extract(module);
  bind_metrics(module);
  bind_matting(module);
  bind_video(module);
}
