#include "eigen/phase_refinement.hpp"

#include "eigen/block_algebra.hpp"
#include "eigen/multigrid.hpp"

namespace figureground::eigen {
namespace {

constexpr Index kChunk = 2048;
constexpr Index kCoarsestNodes = 64;
constexpr double kRoughStep = 0.05;  // radians
constexpr double kFinalStep = 2e-3;
// Where the phases are mostly noise there is no clear minimum, and every step is still a descent.
constexpr int kMostSteps = 100;
// Least squares is misled by angles that have wrapped round, and then fits far worse than ∠z₀.
constexpr double kWrappedMisfit = 2;

// Conjugate gradients, preconditioned by multigrid on the confidences' own Laplacian, which is
// the misfit's curvature where the phases agree.
template <class Real>
class PhaseDescent {
 public:
  PhaseDescent(GraphView<Real> graph, Workers& workers)
      : graph_(graph),
        workers_(workers),
        confidences_(moduli()),
        laplacian_(make_laplacian<Real>({graph.starts, graph.neighbours, confidences_}, workers)),
        grid_(laplacian_, kCoarsestNodes, 2, workers) {}

  // The φ that minimise Σ C_pq (φ_p − φ_q − Θ_pq)².
  Eigen::VectorXd least_squares() {
    const Eigen::VectorXd pull =
        row_sums([&](Index, Index e) { return confidence(e) * std::arg(graph_.weights[e]); });
    const auto downhill = [&](const Eigen::VectorXd& phi) -> Eigen::VectorXd {
      return pull - row_sums([&](Index p, Index e) { return confidence(e) * rise(phi, p, e); });
    };
    return descend(Eigen::VectorXd::Zero(graph_.nodes()), kRoughStep, downhill,
                   [&](Index, Index e) { return confidence(e); });
  }

  Eigen::VectorXd synchronised(Eigen::VectorXd start) {
    Eigen::VectorXcd z;
    const auto downhill = [&](const Eigen::VectorXd& phi) {
      z = on_circle(phi);
      return row_sums([&](Index p, Index e) { return agreement(z, p, e).imag(); });
    };
    // Halfway from the true curvature to its bound, so that it stays positive at an outlier.
    return descend(std::move(start), kFinalStep, downhill, [&](Index p, Index e) {
      return (confidence(e) + agreement(z, p, e).real()) / 2;
    });
  }

  double misfit(const Eigen::VectorXd& phi) {
    const Eigen::VectorXcd z = on_circle(phi);
    return row_sums([&](Index p, Index e) { return confidence(e) - agreement(z, p, e).real(); })
        .sum();
  }

 private:
  Buffer<std::complex<Real>> moduli() {
    Buffer<std::complex<Real>> result(graph_.weights.size());
    workers_.for_rows(std::ssize(result), 1,
                      [&](Index e) { result[e] = modulus(graph_.weights[e]); });
    return result;
  }

  [[nodiscard]] double confidence(Index e) const { return confidences_[e].real(); }
  [[nodiscard]] double rise(const Eigen::VectorXd& phi, Index p, Index e) const {
    return phi[p] - phi[graph_.neighbours[e]];
  }
  // C_pq · exp(i (Θ_pq − φ_p + φ_q))
  [[nodiscard]] std::complex<double> agreement(const Eigen::VectorXcd& z, Index p, Index e) const {
    return std::conj(z[p]) * std::complex<double>(graph_.weights[e]) * z[graph_.neighbours[e]];
  }

  Eigen::VectorXcd on_circle(const Eigen::VectorXd& phi) {
    Eigen::VectorXcd z(phi.size());
    workers_.for_rows(phi.size(), 1, [&](Index p) { z[p] = std::polar(1.0, phi[p]); });
    return z;
  }

  template <class Term>
  Eigen::VectorXd row_sums(const Term& term) {
    Eigen::VectorXd sums(graph_.nodes());
    workers_.for_chunks(graph_.nodes(), kChunk, [&](Index begin, Index end) {
      for (Index p = begin; p < end; ++p) {
        double sum = 0;
        for (Index e = graph_.starts[p]; e < graph_.starts[p + 1]; ++e) sum += term(p, e);
        sums[p] = sum;
      }
    });
    return sums;
  }

  Eigen::VectorXd preconditioned(const Eigen::VectorXd& force) {
    Block<Real> side = zeros<Real>({force.size(), kColumnStep}, workers_);
    lanes(side).col(0) = force.cast<Real>();
    const Block<Real> solved = grid_.cycle(0, side);
    const Eigen::VectorXd step = lanes(solved).col(0).template cast<double>();
    return step.array() - step.mean();
  }

  // Until no angle is further than about `precision` from the minimum.
  template <class Downhill, class Curvature>
  Eigen::VectorXd descend(Eigen::VectorXd phi, double precision, const Downhill& downhill,
                          const Curvature& curvature) {
    Eigen::VectorXd direction;
    Eigen::VectorXd last_force;
    double last_slope = 0;
    for (int count = 0; count < kMostSteps; ++count) {
      const Eigen::VectorXd force = downhill(phi);
      const Eigen::VectorXd step = preconditioned(force);
      const double slope = force.dot(step);
      if (count == 0) {
        direction = step;
      } else {  // Polak-Ribière
        direction = step + std::max((slope - last_force.dot(step)) / last_slope, 0.0) * direction;
      }
      const double bend = row_sums([&](Index p, Index e) {
                            return curvature(p, e) * rise(direction, p, e) * rise(direction, p, e);
                          }).sum() /
                          2;
      if (!(slope > 0 && bend > 0)) break;
      const double length = force.dot(direction) / bend;
      phi += length * direction;
      const double moved = std::abs(length) * direction.cwiseAbs().maxCoeff();
      if (std::max(moved, step.cwiseAbs().maxCoeff()) < precision) break;
      last_force = force;
      last_slope = slope;
    }
    return phi;
  }

  GraphView<Real> graph_;
  Workers& workers_;
  Buffer<std::complex<Real>> confidences_;
  Laplacian<Real> laplacian_;
  Multigrid<Real> grid_;
};

// Breadth first, each node takes the angle that its neighbours so far vote for. Unlike least
// squares this does not mind wrapped angles, and unlike ∠z₀ it never fades.
template <class Real>
Eigen::VectorXd propagated_phases(GraphView<Real> graph, Workers& workers) {
  Eigen::VectorXcd z = Eigen::VectorXcd::Zero(graph.nodes());
  Eigen::VectorXd phi = Eigen::VectorXd::Zero(graph.nodes());
  std::vector<bool> queued(graph.nodes(), false);
  std::vector<Node> queue{0};
  queued[0] = true;
  for (Index head = 0; head < std::ssize(queue); ++head) {
    workers.check_every(head);
    const Node p = queue[head];
    std::complex<double> votes = 0;
    for (Index e = graph.starts[p]; e < graph.starts[p + 1]; ++e) {
      const Node q = graph.neighbours[e];
      votes += std::complex<double>(graph.weights[e]) * z[q];
      if (!queued[q]) queue.push_back(q);
      queued[q] = true;
    }
    phi[p] = std::arg(votes);
    z[p] = std::polar(1.0, phi[p]);
  }
  return phi;
}

}  // namespace

template <class Real>
Eigen::VectorXd refined_phases(GraphView<Real> graph, Eigen::VectorXd start, Workers& workers) {
  PhaseDescent<Real> descent(graph, workers);
  // Where z₀ vanishes its angle can wind round a point, and no descent undoes such a vortex.
  Eigen::VectorXd linear = descent.least_squares();
  if (descent.misfit(linear) <= kWrappedMisfit * descent.misfit(start)) {
    return descent.synchronised(std::move(linear));
  }
  Eigen::VectorXd spectral = descent.synchronised(std::move(start));
  Eigen::VectorXd propagated = descent.synchronised(propagated_phases(graph, workers));
  return descent.misfit(spectral) < descent.misfit(propagated) ? spectral : propagated;
}

template Eigen::VectorXd refined_phases(GraphView<float>, Eigen::VectorXd, Workers&);
template Eigen::VectorXd refined_phases(GraphView<double>, Eigen::VectorXd, Workers&);

}  // namespace figureground::eigen
