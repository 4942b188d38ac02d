// Regions of like size that keep to a hierarchy's boundaries.
#pragma once

#include "figureground/hierarchy/merge_tree.hpp"

namespace figureground {

// Merges `pieces`, small connected parts of the tree's leaves, until `count` are left or no more
// touch. `leaf_of_piece` is indexed by label. Returns each piece's superpixel, numbered from 1 in
// the order of their first pieces.
std::vector<Label> merge_to_superpixels(ConstView<Label> pieces,
                                        std::span<const Label> leaf_of_piece, const MergeTree& tree,
                                        Index count, Workers& workers);

}  // namespace figureground
