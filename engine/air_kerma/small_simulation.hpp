#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <vector>

#include "core/parallel.hpp"
#include "geometry/solid_scene.hpp"
#include "physics/kerma_collision.hpp"

/// The small simulations that turn a calibration into a number of histories. They follow photons through one
/// body in vacuum, on the CPU and with a seed of their own, so their results are the same for every run.
namespace voxgray {

/// A mean over histories.
struct Estimate {
  double value = 0;
  double uncertainty = 0;  // relative, standard
};

/// The means of what score(HistoryStream&, const RandomKey&) returns. Each is rounded to five digits, so that
/// another mathematical library, which may change a few histories, seldom changes a run's fingerprint.
template <std::size_t Count, class Score>
std::array<Estimate, Count> estimate_means(std::uint64_t histories, Score score) {
  constexpr std::uint64_t kParts = 256;  // each has its own sums, so the threads change nothing
  struct Sums {
    std::array<double, Count> values{}, squares{};
  };
  const RandomKey key(0);
  std::vector<Sums> parts(kParts);
  for_each_in_parallel(kParts, [&](std::size_t part) {
    Sums sums;
    for (std::uint64_t history = part; history < histories; history += kParts) {
      HistoryStream stream{history};
      const std::array<double, Count> scored = score(stream, key);
      for (std::size_t i = 0; i < Count; ++i) {
        sums.values.at(i) += scored.at(i);
        sums.squares.at(i) += square(scored.at(i));
      }
    }
    parts[part] = sums;
  });

  std::array<Estimate, Count> estimates;
  for (std::size_t i = 0; i < Count; ++i) {
    double sum = 0, squares = 0;
    for (const Sums& part : parts) {
      sum += part.values.at(i);
      squares += part.squares.at(i);
    }
    if (sum == 0) continue;
    const double mean = sum / static_cast<double>(histories);
    const double unit = std::pow(10.0, std::floor(std::log10(mean)) - 4);
    estimates.at(i) = {unit * std::round(mean / unit),
                       std::sqrt(std::max(squares / square(sum) - 1 / static_cast<double>(histories), 0.0))};
  }
  return estimates;
}

/// One body in vacuum, in its own coordinates.
class LoneBody {
 public:
  /// `densities` are those of the solids' materials, whose tables `photons` has.
  LoneBody(std::span<const RevolvedSolid> solids, std::span<const Material> materials,
           const PhotonView& photons)
      : photons_(photons) {
    std::vector<Fill> fills;
    for (const Material& material : materials)
      fills.push_back({static_cast<int>(fills.size()), material.density});
    scene_.add_body(scene_.add_form(solids, fills), {}, false);
    view_ = scene_.view();
  }
  LoneBody(const LoneBody&) = delete;
  LoneBody& operator=(const LoneBody&) = delete;

  /// Where a flight of so many mean free paths ends.
  struct FlightEnd {
    const SolidView* solid;  // null if the photon has left
    float distance;
    float optical_depth;  // that it has passed
  };

  [[nodiscard]] FlightEnd fly(const SolidRay& ray, float energy, float optical_depth) const {
    const GridPoint point = PhotonGrid::locate(energy);
    float passed = 0;
    for (float from = 0; from < kFar;) {
      const auto [solid, end] = view_.passage(ray, from, kFar, 0);
      if (solid != nullptr) {
        const float attenuation =
            solid->mass_per_mm * photons_.cross_sections_at(solid->material, point).total;
        if (passed + attenuation * (end - from) > optical_depth)
          return {solid, from + (optical_depth - passed) / attenuation, optical_depth};
        passed += attenuation * (end - from);
      }
      from = end;
    }
    return {nullptr, kFar, passed};
  }

  /// Follows a photon and all that comes of it. Calls flown(ray, energy, FlightEnd, is_first) for each
  /// flight.
  template <class Flown>
  void follow(Vec3 start, LonePhoton photon, RandomWords& rng, Flown&& flown, bool is_first = true)
      const {  // NOLINT(misc-no-recursion): as deep as fluorescence has generations
    for (; photon.energy >= photons_.cutoff; is_first = false) {
      const SolidRay ray{start, photon.direction};
      const FlightEnd end = fly(ray, photon.energy, exponential(rng()));
      flown(ray, photon.energy, end, is_first);
      if (end.solid == nullptr) return;
      start = start + end.distance * photon.direction;
      const int material = end.solid->material;
      const PhotonCrossSections sums =
          photons_.cross_sections_at(material, PhotonGrid::locate(photon.energy));
      const PhotonProcess process =
          sums.process_at(smaller(uniform(rng()) * sums.total, just_below(sums.total)));
      const std::uint32_t angle_word = rng();
      const std::uint32_t shared_word = rng();
      std::vector<LonePhoton> secondaries;
      photon = kerma_collision(photons_, material, process, photon, angle_word, shared_word, rng,
                               [&](LonePhoton secondary) { secondaries.push_back(secondary); });
      for (const LonePhoton& secondary : secondaries) follow(start, secondary, rng, flown, false);
    }
  }

 private:
  static constexpr float kFar = 1e6f;  // mm, beyond any body

  PhotonView photons_;
  SolidScene scene_;
  SceneView view_{};
};

}  // namespace voxgray
