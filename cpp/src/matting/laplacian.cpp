// The matting Laplacian of 3 x 3 windows, as a 5 x 5 stencil on strips of unknown pixels.
#include <Eigen/Core>
#include <array>
#include <numeric>

#include "matting/stages.hpp"

namespace figureground::matting {
namespace {

constexpr Index kWidth = 8;  // pixels of a strip
constexpr Index kReach = 2;
constexpr Index kSide = 2 * kReach + 1;
constexpr Index kCentre = kSide * kSide / 2;
constexpr Index kChunk = 256;  // strips

constexpr float kEpsilon = 0.01F;  // squared grey levels, added to a window's covariance
constexpr float kDataWeight = 0.02F;
// The guesses are a good start, so only the errors that span a few pixels need to converge.
constexpr int kSteps = 50;
constexpr float kDeadZone = 0.05F;  // of α, at either end: the Laplacian leaves a haze there

using Lanes = Eigen::Array<float, kWidth, 1>;
using Colours = std::array<Lanes, 3>;

struct Strip {
  Index row;
  Index col;
  Lanes unknown;  // 1 or 0
  Eigen::Array<float, kWidth, kSide * kSide> stencil;
  Lanes alpha, residual, product;
};

// The pixels around a strip, with the border repeated.
class Patch {
 public:
  Patch(ConstView<std::uint8_t> image, const Strip& strip) {
    for (Index r = 0; r < kSide; ++r) {
      const std::uint8_t* line =
          image.row(std::clamp<Index>(strip.row + r - kReach, 0, image.rows() - 1));
      for (Index c = 0; c < kWidth + 2 * kReach; ++c) {
        const std::uint8_t* rgb =
            line + 3 * std::clamp<Index>(strip.col + c - kReach, 0, image.cols() - 1);
        for (int k = 0; k < 3; ++k) values_[k][r][c] = rgb[k];
      }
    }
  }

  [[nodiscard]] auto at(Index r, Index c, int channel) const {
    return Lanes::Map(&values_[channel][r][c]);
  }

 private:
  std::array<std::array<std::array<float, kWidth + 2 * kReach>, kSide>, 3> values_;
};

// The window whose top left pixel is (top, left) of the patch adds δ_ij − (1 + u_i·u_j) / 9, where
// the u are its colours, whitened. A Cholesky factor keeps that accurate in single precision.
[[gnu::flatten]] void add_window(const Patch& patch, Index top, Index left, const Lanes& inside,
                                 Strip& strip) {
  std::array<Colours, 9> u;
  for (int k = 0; k < 3; ++k) {
    Lanes mean = Lanes::Zero();
    for (Index i = 0; i < 9; ++i) mean += patch.at(top + i / 3, left + i % 3, k);
    for (Index i = 0; i < 9; ++i)
      u[i][k] = patch.at(top + i / 3, left + i % 3, k) - mean * (1.0F / 9);
  }
  const auto covariance = [&](int a, int b) {
    Lanes sum = Lanes::Zero();
    for (const Colours& colour : u) sum += colour[a] * colour[b];
    return Lanes(sum * (1.0F / 9) + (a == b ? kEpsilon : 0));
  };
  const Lanes d0 = 1 / covariance(0, 0);
  const Lanes c01 = covariance(0, 1);
  const Lanes c02 = covariance(0, 2);
  const Lanes l10 = c01 * d0;
  const Lanes l20 = c02 * d0;
  const Lanes d1 = 1 / (covariance(1, 1) - l10 * c01).max(kEpsilon);
  const Lanes c12 = covariance(1, 2) - l10 * c02;
  const Lanes l21 = c12 * d1;
  const Lanes d2 = 1 / (covariance(2, 2) - l20 * c02 - l21 * c12).max(kEpsilon);
  for (Colours& colour : u) {
    colour[1] -= l10 * colour[0];
    colour[2] -= l20 * colour[0] + l21 * colour[1];
  }
  const Colours& own = u[3 * (kReach - top) + kReach - left];
  const Lanes share = inside * (1.0F / 9);
  const Colours weighed{share * own[0] * d0, share * own[1] * d1, share * own[2] * d2};
  for (Index i = 0; i < 9; ++i) {
    strip.stencil.col((top + i / 3) * kSide + left + i % 3) -=
        share + weighed[0] * u[i][0] + weighed[1] * u[i][1] + weighed[2] * u[i][2];
  }
  strip.stencil.col(kCentre) += inside;
}

void build_stencil(ConstView<std::uint8_t> image, Strip& strip) {
  const Patch patch(image, strip);
  strip.stencil.setZero();
  for (Index top = 0; top < 3; ++top) {
    if (strip.row + top < kReach || strip.row + top >= image.rows()) continue;
    for (Index left = 0; left < 3; ++left) {
      Lanes inside;
      for (Index i = 0; i < kWidth; ++i) {
        const Index right = strip.col + i + left;  // the window's last column
        inside[i] = right >= kReach && right < image.cols() ? 1 : 0;
      }
      add_window(patch, top, left, inside, strip);
    }
  }
}

// Conjugate gradients, with the diagonal as the preconditioner.
class Smoother {
 public:
  Smoother(Trimap trimap, Workers& workers)
      : workers_(workers),
        plane_({trimap.rows() + 2 * kReach, trimap.cols() + 2 * kReach + kWidth}, 1, 0) {
    std::vector<std::pair<Index, Index>> starts;
    for (Index row = 0; row < trimap.rows(); ++row) {
      const std::uint8_t* line = trimap.row(row);
      for (Index col = 0; col < trimap.cols(); ++col) {
        if (is_unknown(line[col])) starts.emplace_back(row, std::exchange(col, col + kWidth - 1));
      }
    }
    strips_.resize(starts.size());
    workers.for_rows(std::ssize(starts), kWidth, [&](Index i) {
      Strip& strip = strips_[i];
      std::tie(strip.row, strip.col) = starts[i];
      strip.unknown =
          gather(trimap, strip, [](std::uint8_t code) { return is_unknown(code) ? 1 : 0; });
    });
  }

  void solve(ConstView<std::uint8_t> image, Matte& matte) {
    for (Index row = 0; row < image.rows(); ++row) {
      std::copy_n(matte.alpha.row(row), image.cols(), &plane_(row + kReach, kReach));
    }
    double energy = sum_over_strips([&](Strip& strip) {
      build_stencil(image, strip);
      strip.alpha = in_plane(strip);
      strip.residual = -applied(strip);  // the guesses meet their own term exactly
      strip.stencil.col(kCentre) += 1e-6F + gather<std::uint8_t>(matte.fit, strip, [](float fit) {
                                      return kDataWeight * fit / 255;
                                    });
      return Lanes(strip.residual * preconditioned(strip));
    });
    std::ranges::fill(plane_.values(), 0);
    double before = 0;
    for (int step = 0; step < kSteps && energy > 1e-12; ++step) {
      const auto keep = static_cast<float>(step == 0 ? 0 : energy / before);
      sum_over_strips([&](Strip& strip) {
        return Lanes(in_plane(strip) = preconditioned(strip) + keep * in_plane(strip));
      });
      const double curvature = sum_over_strips([&](Strip& strip) {
        strip.product = applied(strip);
        return Lanes(strip.product * in_plane(strip));
      });
      if (!(curvature > 0)) break;
      const auto length = static_cast<float>(energy / curvature);
      before = std::exchange(energy, sum_over_strips([&](Strip& strip) {
                               strip.alpha += length * in_plane(strip);
                               strip.residual -= length * strip.product;
                               return Lanes(strip.residual * preconditioned(strip));
                             }));
    }
    for (const Strip& strip : strips_) {
      const Lanes alpha = ((strip.alpha - kDeadZone) / (1 - 2 * kDeadZone)).max(0.0F).min(1.0F);
      std::copy_n(alpha.data(), std::min(kWidth, image.cols() - strip.col),
                  &matte.alpha(strip.row, strip.col));
    }
  }

 private:
  template <class T, class Convert>
  static Lanes gather(ConstView<T> values, const Strip& strip, const Convert& convert) {
    Lanes lanes = Lanes::Zero();
    for (Index i = 0; i < std::min(kWidth, values.cols() - strip.col); ++i) {
      lanes[i] = convert(values(strip.row, strip.col + i));
    }
    return lanes;
  }

  Eigen::Map<Lanes> in_plane(const Strip& strip, Index r = kReach, Index c = kReach) {
    return Lanes::Map(&plane_(strip.row + r, strip.col + c));
  }

  [[gnu::flatten]] Lanes applied(const Strip& strip) {
    Lanes sum = Lanes::Zero();
    for (Index r = 0; r < kSide; ++r) {
      Lanes line = Lanes::Zero();
      for (Index c = 0; c < kSide; ++c)
        line += strip.stencil.col(r * kSide + c) * in_plane(strip, r, c);
      sum += line;
    }
    return sum * strip.unknown;
  }

  static Lanes preconditioned(const Strip& strip) {
    return strip.residual / strip.stencil.col(kCentre).max(1e-6F);
  }

  template <class Term>
  double sum_over_strips(const Term& term) {
    std::vector<double> sums(Workers::chunks(std::ssize(strips_), kChunk));
    workers_.for_chunks(std::ssize(strips_), kChunk, [&](Index begin, Index end) {
      Lanes sum = Lanes::Zero();
      for (Index i = begin; i < end; ++i) sum += term(strips_[i]);
      sums[begin / kChunk] = sum.sum();
    });
    return std::accumulate(sums.begin(), sums.end(), 0.0);
  }

  Workers& workers_;
  Grid<float> plane_;  // the vector that the stencil is applied to, with a margin of zeros
  Buffer<Strip> strips_;
};

}  // namespace

void smooth_alpha(ConstView<std::uint8_t> image, Trimap trimap, Matte& matte, Workers& workers) {
  Smoother(trimap, workers).solve(image, matte);
}

}  // namespace figureground::matting
