// Images as dense (row, column, channel) arrays.
#pragma once

#include <cstdint>
#include <span>
#include <type_traits>

#include "figureground/core/buffer.hpp"

namespace figureground {

struct Shape {
  Index rows = 0;
  Index cols = 0;

  [[nodiscard]] Index pixels() const { return rows * cols; }
  [[nodiscard]] bool contains(Index row, Index col) const {
    return row >= 0 && row < rows && col >= 0 && col < cols;
  }
  bool operator==(const Shape&) const = default;
};

// A view of someone else's pixels.
template <class T>
struct GridView {
  T* data = nullptr;
  Shape shape;
  Index channels = 1;

  [[nodiscard]] Index rows() const { return shape.rows; }
  [[nodiscard]] Index cols() const { return shape.cols; }
  [[nodiscard]] Index size() const { return shape.pixels() * channels; }
  [[nodiscard]] bool empty() const { return size() == 0; }
  [[nodiscard]] std::span<T> values() const { return {data, static_cast<std::size_t>(size())}; }
  [[nodiscard]] T* row(Index r) const { return data + r * shape.cols * channels; }
  T& operator()(Index r, Index c, Index channel = 0) const {
    return row(r)[c * channels + channel];
  }
  T& operator[](Index i) const { return data[i]; }
  [[nodiscard]] bool is(Shape wanted, Index wanted_channels = 1) const {
    return shape == wanted && channels == wanted_channels;
  }

  operator GridView<const T>() const
    requires(!std::is_const_v<T>)
  {
    return {data, shape, channels};
  }
};

template <class T>
using ConstView = GridView<const T>;

// Owns its pixels, which start unset unless a fill is given. Only a non-const one can be written.
template <class T>
class Grid : public ConstView<T> {
 public:
  Grid() = default;
  explicit Grid(Shape extent, Index depth = 1)
      : ConstView<T>{nullptr, extent, depth}, storage_(extent.pixels() * depth) {
    this->data = storage_.data();
  }
  Grid(Shape extent, Index depth, T fill)
      : ConstView<T>{nullptr, extent, depth}, storage_(extent.pixels() * depth, fill) {
    this->data = storage_.data();
  }
  Grid(Grid&&) noexcept = default;
  Grid& operator=(Grid&&) noexcept = default;

  operator GridView<T>() { return view(); }
  GridView<T> view() { return {storage_.data(), this->shape, this->channels}; }

  using ConstView<T>::values, ConstView<T>::row, ConstView<T>::operator(), ConstView<T>::operator[];
  [[nodiscard]] std::span<T> values() { return view().values(); }
  [[nodiscard]] T* row(Index r) { return view().row(r); }
  T& operator()(Index r, Index c, Index channel = 0) { return view()(r, c, channel); }
  T& operator[](Index i) { return storage_[i]; }

 private:
  Buffer<T> storage_;
};

// Non-zero where a pixel takes part. An empty mask keeps every pixel.
using Mask = ConstView<std::uint8_t>;

inline bool keeps(const Mask& mask, Index pixel) {
  return mask.data == nullptr || mask[pixel] != 0;
}

inline void require_mask(const Mask& mask, Shape shape) {
  require(mask.data == nullptr || mask.is(shape), "the mask must have the image's shape");
}

// Region numbers: 1..n, and 0 where masked out.
using Label = std::int32_t;

}  // namespace figureground
