// The accumulator of Gustavson's sparse matrix product.
#pragma once

#include "figureground/graph/graph.hpp"

namespace figureground::eigen {

// Sums terms into a sparse vector.
template <class Real>
class alignas(64) SparseSum {  // each thread has its own, on its own cache line
 public:
  void reserve(Index size) {
    if (!values_.empty()) return;
    values_.resize(size, 0);
    seen_.resize(size, 0);
    indices_.resize(size + 1);
  }

  // Runs terms(add), where add(index, value) is one term.
  template <class Terms>
  void accumulate(const Terms& terms) {
    std::complex<Real>* values = values_.data();
    std::int16_t* seen = seen_.data();
    Node* next = indices_.data() + count_;
    terms([&](Node index, std::complex<Real> value) {
      *next = index;  // with no branch, as none could be predicted
      next += 1 - std::exchange(seen[index], 1);
      values[index] += value;
    });
    count_ = next - indices_.data();
  }

  // Calls take(index, sum) for each index, and leaves the vector empty.
  template <class Take>
  void drain(const Take& take) {
    for (const Node index : std::span(indices_).first(std::exchange(count_, 0))) {
      seen_[index] = 0;
      take(index, std::exchange(values_[index], 0));
    }
  }

 private:
  Buffer<std::complex<Real>> values_;
  Buffer<std::int16_t> seen_;
  Buffer<Node> indices_;
  Index count_ = 0;
};

}  // namespace figureground::eigen
