// Redoes the top of a hierarchy with a small fitted network that judges each border.
//
// Once regions are large, how they look says much that the contour between them does not: a strong
// edge counts for little between two busy areas of one colour.
#pragma once

#include "figureground/hierarchy/merge_tree.hpp"

namespace figureground {

struct Appearance {
  ConstView<float> lightness, a, b;  // CIE L*a*b*
  ConstView<float> edges;            // plain local contours
  ConstView<float> local;            // the same, oriented
  ConstView<float> global;           // gPb, oriented
};

constexpr Index kBorderFeatures = 13;
constexpr Index kHiddenUnits = 12;

// With x the features and a final 1, `weights` is a row for each hidden unit, a row w, and a vector
// v. A border's level is logistic(w·x + v·max(rows·x, 0)).
MergeTree regroup(ConstView<Label> leaves, const MergeTree& tree, const Appearance& appearance,
                  std::span<const float> weights, Workers& workers);

// For fitting those weights: a row for each border that arises when merging by strength, with its
// features, its mean of `drawn`, and its length.
Grid<float> border_samples(ConstView<Label> leaves, const MergeTree& tree,
                           const Appearance& appearance, ConstView<float> drawn, Workers& workers);

}  // namespace figureground
