namespace pybind11 {
class module_;
}

namespace figureground::bindings {

void bind_eigen(pybind11::module_& /*module*/) {}

}  // namespace figureground::bindings
