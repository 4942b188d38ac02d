// Functions of the normalised Laplacian that are at most 1 above a cut, and grow below it.
#pragma once

#include <algorithm>
#include <cmath>

namespace figureground::eigen {

struct Filter {
  enum class Kind {
    kChebyshev,  // T_degree((centre − λ) / radius), as in Zhou and Saad 2007
    kInverse,    // (radius / (λ − centre))^degree
  };

  Kind kind;
  double centre;
  double radius;
  int degree = 1;

  // `top` is above the spectrum.
  static Filter chebyshev(double cut, double top) {
    // A narrower interval would let the lowest vector swamp a float in one step.
    const double radius = std::max((top - cut) / 2, 1e-3 * cut);
    return {Kind::kChebyshev, cut + radius, radius};
  }

  // `shift` is below the spectrum.
  static Filter inverse(double shift, double cut) { return {Kind::kInverse, shift, cut - shift}; }

  // The logarithm of the growth at `value`: for each degree, and in all.
  [[nodiscard]] double rate(double value) const {
    if (kind == Kind::kChebyshev) return std::acosh(std::max((centre - value) / radius, 1.0));
    return std::log(std::max(radius / std::max(value - centre, 1e-14 * radius), 1.0));
  }
  [[nodiscard]] double log_gain(double value) const {
    const double exponent = degree * rate(value);
    return kind == Kind::kInverse ? exponent
                                  : exponent + std::log((1 + std::exp(-2 * exponent)) / 2);
  }

  // About the degree at which `log_gain(value)` reaches `wanted`.
  [[nodiscard]] int degree_for(double wanted, double value) const {
    const double margin = kind == Kind::kChebyshev ? 0.8 : 0.1;  // T_m(cosh r) ≈ exp(m r) / 2
    return static_cast<int>(
        std::clamp(std::ceil((wanted + margin) / std::max(rate(value), 1e-9)), 1.0, 1e6));
  }
};

}  // namespace figureground::eigen
