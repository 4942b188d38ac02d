// Conversions between NumPy's arrays and the core's types.
#pragma once

#include <pybind11/complex.h>
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <optional>

#include "figureground/core/grid.hpp"
#include "figureground/core/workers.hpp"

namespace figureground::bindings {

namespace py = pybind11;
using namespace py::literals;

template <class T>
using Array = py::array_t<T, py::array::c_style | py::array::forcecast>;
using OptionalMask = std::optional<Array<bool>>;

// (H, W) or (H, W, channels).
template <class T>
ConstView<T> view(const Array<T>& array) {
  require(array.ndim() == 2 || array.ndim() == 3, "expected an array of 2 or 3 dimensions");
  return {array.data(), {array.shape(0), array.shape(1)}, array.ndim() == 3 ? array.shape(2) : 1};
}

template <class T>
GridView<T> mutable_view(Array<T>& array) {
  return {array.mutable_data(), view(array).shape, view(array).channels};
}

template <class T>
ConstView<T> view_or_empty(const std::optional<Array<T>>& array) {
  return array ? view(*array) : ConstView<T>{};
}

inline Mask view_mask(const OptionalMask& mask) {
  if (!mask) return {};
  const auto flags = view(*mask);
  return {reinterpret_cast<const std::uint8_t*>(flags.data), flags.shape, flags.channels};
}

template <class T>
std::span<const T> flat(const Array<T>& array) {
  return {array.data(), static_cast<std::size_t>(array.size())};
}

// An array of `data`, which lies in `owner` and stays put when that moves.
template <class T, class Owner>
py::array_t<T> adopt(Owner owner, const T* data, const std::vector<Index>& shape) {
  auto held = std::make_unique<Owner>(std::move(owner));
  const py::capsule keeper(held.get(), [](void* p) { delete static_cast<Owner*>(p); });
  std::ignore = held.release();
  return py::array_t<T>(shape, data, keeper);
}

// (H, W) for one channel, else (H, W, channels). Nothing is copied.
template <class T>
py::array_t<T> to_numpy(Grid<T>&& grid) {
  std::vector<Index> shape{grid.rows(), grid.cols()};
  if (grid.channels != 1) shape.push_back(grid.channels);
  const T* data = grid.data;
  return adopt(std::move(grid), data, shape);
}

template <class T, class Allocator>
py::array_t<T> to_numpy(std::vector<T, Allocator>&& values) {
  const T* data = values.data();
  const Index size = std::ssize(values);
  return adopt(std::move(values), data, {size});
}

// One field of each record.
template <class Record, class T>
py::array_t<T> column(const std::vector<Record>& records, T Record::* field) {
  std::vector<T> values;
  values.reserve(records.size());
  for (const Record& record : records) values.push_back(record.*field);
  return to_numpy(std::move(values));
}

// Returns work(workers), run without the GIL and cancelled by Ctrl-C.
template <class Work>
auto run(int threads, const Work& work) {
  const py::gil_scoped_release released;
  Workers workers(threads, [] {
    const py::gil_scoped_acquire held;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
  });
  return work(workers);
}

}  // namespace figureground::bindings
