// Storage for large arrays, and the check that guards every kernel's arguments.
#pragma once

#include <cstddef>
#include <new>
#include <stdexcept>
#include <utility>
#include <vector>

namespace figureground {

using Index = std::ptrdiff_t;

inline void require(bool condition, const char* message) {
  if (!condition) throw std::invalid_argument(message);
}

void* allocate_aligned(std::size_t bytes);
void free_aligned(void* memory, std::size_t bytes) noexcept;

// Aligns to cache lines and leaves new elements unset, so that the threads which fill an array are
// the first to touch it.
template <class T>
struct UnsetAllocator {
  using value_type = T;

  UnsetAllocator() = default;
  template <class U>
  explicit UnsetAllocator(const UnsetAllocator<U>& /*other*/) {}

  T* allocate(std::size_t count) { return static_cast<T*>(allocate_aligned(count * sizeof(T))); }
  void deallocate(T* memory, std::size_t count) noexcept {
    free_aligned(memory, count * sizeof(T));
  }
  template <class U>
  void construct(U* /*place*/) noexcept {}
  bool operator==(const UnsetAllocator&) const = default;
};

// For plain numbers and structs of them. `Buffer<T>(n)` is unset; `Buffer<T>(n, value)` is filled.
template <class T>
using Buffer = std::vector<T, UnsetAllocator<T>>;

}  // namespace figureground
