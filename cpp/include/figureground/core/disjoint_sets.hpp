// Union-find.
#pragma once

#include <cstdint>
#include <numeric>

#include "figureground/core/buffer.hpp"

namespace figureground {

class DisjointSets {
 public:
  explicit DisjointSets(Index count) : parent_(count) {
    std::iota(parent_.begin(), parent_.end(), 0);
  }

  std::int32_t find(std::int32_t item) {
    while (parent_[item] != item) item = parent_[item] = parent_[parent_[item]];
    return item;
  }

  // Joins two sets and returns their root, which is always a set's smallest item.
  std::int32_t unite(std::int32_t a, std::int32_t b) {
    a = find(a);
    b = find(b);
    return a < b ? parent_[b] = a : parent_[a] = b;
  }

 private:
  Buffer<std::int32_t> parent_;
};

}  // namespace figureground
