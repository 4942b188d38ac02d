// The oriented watershed transform of Arbeláez et al.
#pragma once

#include "figureground/hierarchy/partition.hpp"

namespace figureground {

// Each pixel joins the minimum that it drains to by steepest descent. Plateaus drain to their
// nearest exit. Boundaries lie between pixels.
Partition watershed(ConstView<float> surface, Mask mask, Workers& workers);

// A Border for each arc between two junctions. The arc is cut into nearly straight pieces, and each
// is weighted by the channel of `oriented` that runs along it, so that a strong contour lends no
// strength to the arcs that merely end on it.
std::vector<Border> weigh_arcs(ConstView<Label> labels, ConstView<float> oriented,
                               Workers& workers);

}  // namespace figureground
