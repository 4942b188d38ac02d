// The Sampling-Expectation loop (Zhao and Davis 2004, §3), which both kinds of extraction run.
#pragma once

#include <functional>
#include <random>

#include "figureground/extract/colour_density.hpp"

namespace figureground {

// What is known of a pixel beforehand. An absent one is in neither class.
enum Hint : std::uint8_t { kFree, kFigure, kGround, kAbsent };
using Hints = ConstView<std::uint8_t>;

// The S step: uniform draws from the pixels of an RGB image.
class Sampler {
 public:
  Sampler(ConstView<std::uint8_t> image, Hints hints, std::uint64_t seed);

  // About 6% of the pixels that are present, drawn afresh at each call, with their P_fg.
  ColourModel draw(ConstView<float> figure);

  [[nodiscard]] Hints hints() const { return hints_; }
  [[nodiscard]] std::span<const Rgs> colours() const { return colours_; }

 private:
  Hints hints_;
  Buffer<Rgs> colours_;
  Buffer<Index> present_;
  Index samples_;
  Rgs bandwidth_{};
  std::mt19937_64 random_;
};

// The E step: sets each pixel's log-odds of being figure, given log(f_fg / f_bg) of its colour.
using Expectation = std::function<void(std::span<const float> colour, std::span<float> log_odds)>;

struct Stopping {
  int most_rounds = 20;
  float stable_share = 0.02F;  // of the free pixels, that may change sides in the last round
};

struct Assignment {
  Grid<float> figure;  // P_fg, eq. 6
  ColourModel model;   // of the final assignment
  float significance = 0;
  int rounds = 0;
};

// Starts from the E step with no evidence from colour, then repeats both steps.
Assignment sampling_expectation(Sampler& sampler, const Expectation& expectation,
                                const Stopping& stopping, Workers& workers);

}  // namespace figureground
