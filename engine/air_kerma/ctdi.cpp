#include "engine/air_kerma/ctdi.hpp"

#include <algorithm>

#include "engine/air_kerma/air_kerma.hpp"
#include "engine/sources/scanner.hpp"

namespace voxgray {
namespace {

RevolvedSolid cylinder_of(double radius, double length) {
  return {.z = {-length / 2, length / 2}, .radii = {radius, radius}};
}

/// The part of a flight that lies in a solid, in mm.
double track_in(const SolidView& solid, const SolidRay& ray, float distance) {
  const RaySpan span = solid.span(ray);
  return std::max(std::min(span.leave, distance) - std::max(span.enter, 0.0f), 0.0f);
}

}  // namespace

// Over a rotation, the kerma is the same all around the axis. So the tube stands still, and a whole ring
// stands for the rod at the periphery. Each flight scores its length in there, times its kerma per fluence.
CtdiIntegrals ctdi_integrals(Scanner scanner, CtdiPhantom phantom) {
  constexpr std::uint64_t kHistories = 1 << 21;
  constexpr double kHalfRing = ctdi::kRodRadius / 2;  // spreads its points in depth about as a rod does
  constexpr double kMm2PerCm2 = 100;
  scanner.sweeps = {{.exposure = 1}};
  const ScannerTables tube(scanner, Grid{{1, 1, 1}, {1, 1, 1}, {}});
  const ScannerView beam = tube.view([](const auto& table) { return table.data(); });
  const std::vector materials{builtin_material("pmma")};
  const TablesWithAir tables(materials, fed_traits(scanner).history_energy);
  const std::array solids{cylinder_of(ctdi::radius(phantom), ctdi::kLength)};
  const LoneBody body(solids, materials, tables.view());

  const double ring_radius = ctdi::radius(phantom) - ctdi::kRodDepth;
  const SolidView rod = view_of(cylinder_of(ctdi::kRodRadius, ctdi::kRodLength));
  const SolidView inner = view_of(cylinder_of(ring_radius - kHalfRing, ctdi::kRodLength));
  const SolidView outer = view_of(cylinder_of(ring_radius + kHalfRing, ctdi::kRodLength));
  const double rod_area = kPi * square(ctdi::kRodRadius) / kMm2PerCm2;
  const double ring_area = 4 * kPi * ring_radius * kHalfRing / kMm2PerCm2;

  const auto score = [&](HistoryStream& stream, const RandomKey& key) {
    double centre = 0, periphery = 0, pmma_at_centre = 0, pmma_at_periphery = 0;
    const auto [own, first_energy] = beam.leaving_photon(stream, key);
    RandomWords rng(stream, key.seed());
    body.follow({0, -beam.source_distance, 0}, {{own.x, own.z, own.y}, first_energy}, rng,
                [&](const SolidRay& ray, float energy, const LoneBody::FlightEnd& end, bool /*is_first*/) {
                  const double in_rod = track_in(rod, ray, end.distance) / rod_area;
                  const double in_ring =
                      (track_in(outer, ray, end.distance) - track_in(inner, ray, end.distance)) / ring_area;
                  if (in_rod + in_ring == 0) return;
                  const double air = tables.air_kerma(energy), pmma = tables.kerma(0, energy);
                  centre += in_rod * air;
                  periphery += in_ring * air;
                  pmma_at_centre += in_rod * pmma;
                  pmma_at_periphery += in_ring * pmma;
                });
    return std::array{centre, periphery, std::lerp(periphery, centre, ctdi::kCentreWeight), pmma_at_centre,
                      pmma_at_periphery};
  };
  const auto [centre, periphery, weighted, pmma_at_centre, pmma_at_periphery] =
      estimate_means<5>(kHistories, score);
  const auto ratio = [](Estimate air, Estimate pmma) { return pmma.value > 0 ? air.value / pmma.value : 0; };
  return {centre, periphery, weighted, ratio(centre, pmma_at_centre), ratio(periphery, pmma_at_periphery)};
}

}  // namespace voxgray
