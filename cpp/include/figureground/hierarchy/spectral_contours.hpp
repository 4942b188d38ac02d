// Contours from the eigenvectors (eq. 15), and their mix with the local ones.
#pragma once

#include <complex>

#include "figureground/core/grid.hpp"
#include "figureground/core/workers.hpp"

namespace figureground {

// The weights of eq. 15: 0 for z₀, then 1/√λ. λ has a floor, as it is all but zero behind a closed
// contour of full strength.
std::vector<float> spectral_weights(std::span<const double> values);

// sPb(x, θ) = Σ_k weights[k] · |∇_θ z_k(x)|, for `orientations` values of θ. Channel k of `vectors`
// is z_k, and further channels are ignored. No difference is taken across the mask or the frame.
Grid<float> spectral_contours(ConstView<std::complex<float>> vectors,
                              std::span<const float> weights, Index orientations, Mask mask,
                              Workers& workers);

// gPb = (1 − share)·local + share·sPb / (sPb + half), written over `spectral`. The second term
// fades where there is no local contour at all, since eigenvectors slope even on a flat image.
void mix_contours(ConstView<float> local, GridView<float> spectral, float share, float half,
                  Workers& workers);

}  // namespace figureground
