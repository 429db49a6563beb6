#include "commissioning/fit.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "commissioning/least_squares.hpp"

namespace voxgray {
namespace {

/// Each is a change from the start: the logarithm of a factor, but for the softening.
enum Parameter : std::uint8_t {
  kTilt,
  kBend,
  kTwist,
  kSoftening,
  kElectrons,
  kElectronEnergy,
  kSpotX,
  kSpotY,
  kScatter
};

/// How far a real head may well differ from the generic one.
constexpr std::array kUsualChanges{1.0, 0.3, 0.1, 0.05, 1.0, 0.4, 1.0, 1.0};
constexpr double kUsualScatterChange = 1;
constexpr double kUsualSlopeChange = 0.05, kUsualCurvatureChange = 0.01;  // from node to node, off the axis

Linac varied(Linac head, std::span<const double> changes) {
  const auto scale = [](double& value, double change, double least, double most) {
    value = std::clamp(value * std::exp(change), least, most);
  };
  const double mean = head.spectrum.mean();
  for (std::size_t bin = 0; bin < head.spectrum.weights.size(); ++bin) {
    const double u = std::log(head.spectrum.centre(bin) / mean);
    scale(head.spectrum.weights[bin], u * (changes[kTilt] + u * (changes[kBend] + u * changes[kTwist])), 0,
          1e30);
  }
  head.off_axis.softening = std::clamp(head.off_axis.softening + changes[kSoftening], 0.0, 0.25);
  scale(head.electrons.per_photon, changes[kElectrons], 0, 0.2);
  scale(head.electrons.mean_energy, changes[kElectronEnergy], Contamination::kLeastMean,
        Contamination::kMostMean);
  scale(head.spot[0], changes[kSpotX], 0, 20);
  scale(head.spot[1], changes[kSpotY], 0, 20);
  std::size_t next = kScatter;
  for (double& weight : head.extra_focal.weights) scale(weight, changes[next++], 0, 1);
  for (double& fluence : std::span(head.off_axis.fluences).subspan(1)) scale(fluence, changes[next++], 0, 2);
  return head;
}

void add_priors(std::span<const double> changes, std::size_t first_node, std::vector<double>& residuals) {
  for (std::size_t i = 0; i < first_node; ++i)
    residuals.push_back(changes[i] / (i < kScatter ? kUsualChanges[i] : kUsualScatterChange));
  residuals.push_back((changes[kSpotX] - changes[kSpotY]) / 0.3);
  double before = 0;
  double slope = 0;
  for (const double change : changes.subspan(first_node)) {
    residuals.push_back((change - before) / kUsualSlopeChange);
    residuals.push_back((change - before - slope) / kUsualCurvatureChange);
    slope = change - before;
    before = change;
  }
}

/// Of the highest reading, per mm.
double gradient(const Curve& curve, std::size_t point) {
  const std::size_t before = point - std::min<std::size_t>(point, 1);
  const std::size_t after = std::min(point + 1, curve.points.size() - 1);
  const double way = norm(curve.points[after].place - curve.points[before].place);
  if (curve.kind == Curve::Kind::kOutputFactors || way == 0) return 0;
  return (curve.measured[after] - curve.measured[before]) / (way * std::ranges::max(curve.measured));
}

/// What a reading is trusted to, in its own unit: 0.3 % and 0.3 mm, or 0.1 % for the few output factors.
std::vector<double> tolerances(const Curve& curve) {
  std::vector<double> list;
  const double highest = std::ranges::max(curve.measured);
  for (std::size_t i = 0; i < curve.points.size(); ++i) {
    list.push_back(curve.kind == Curve::Kind::kOutputFactors
                       ? 0.001 * curve.measured[i]
                       : highest * std::hypot(0.003, 0.3 * gradient(curve, i)));
  }
  return list;
}

/// Scales the doses to the readings, and adds what is left in tolerances.
void match(Curve& curve, std::span<const double> doses, std::span<const double> allowed,
           std::vector<double>& residuals) {
  double products = 0;
  double squares = 0;
  for (std::size_t i = 0; i < doses.size(); ++i) {
    products += doses[i] * curve.measured[i] / (allowed[i] * allowed[i]);
    squares += doses[i] * doses[i] / (allowed[i] * allowed[i]);
  }
  curve.modelled.clear();
  for (std::size_t i = 0; i < doses.size(); ++i) {
    curve.modelled.push_back(squares > 0 ? doses[i] * products / squares : 0);
    residuals.push_back((curve.modelled[i] - curve.measured[i]) / allowed[i]);
  }
}

}  // namespace

double Curve::difference(std::size_t point) const {
  return (modelled[point] - measured[point]) /
         (kind == Kind::kOutputFactors ? measured[point] : std::ranges::max(measured));
}

double Curve::gamma(std::size_t point, double dose, double distance) const {
  return std::abs(difference(point)) / std::hypot(dose, distance * gradient(*this, point));
}

Linac fit_head(const Linac& start, std::span<Curve> curves, double detector_diameter) {
  if (curves.empty()) return start;
  std::vector<TankPoint> points;
  std::vector<std::vector<double>> allowed;
  for (const Curve& curve : curves) {
    points.insert(points.end(), curve.points.begin(), curve.points.end());
    allowed.push_back(tolerances(curve));
  }
  const std::size_t first_node = kScatter + start.extra_focal.weights.size();

  // Only the focal spot changes the head's shape, which is slow to take in.
  std::map<std::array<double, 2>, PencilModel> models;
  const auto residuals_of = [&](const std::vector<double>& changes) {
    const Linac head = varied(start, changes);
    if (models.size() > 8 && !models.contains(head.spot)) models.clear();
    const std::vector<double> doses =
        models.try_emplace(head.spot, head, points, detector_diameter).first->second.doses(head);
    std::vector<double> residuals;
    for (std::size_t i = 0; i < curves.size(); ++i)
      match(curves[i], std::span(doses).subspan(residuals.size(), curves[i].points.size()), allowed[i],
            residuals);
    add_priors(changes, first_node, residuals);
    return residuals;
  };
  const std::vector<double> best = least_squares(residuals_of, first_node + start.off_axis.radii.size() - 1);
  residuals_of(best);
  return varied(start, best);
}

}  // namespace voxgray
