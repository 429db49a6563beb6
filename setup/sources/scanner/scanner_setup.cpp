#include "setup/sources/scanner/scanner_setup.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/errors.hpp"
#include "core/phases.hpp"
#include "engine/air_kerma/air_kerma.hpp"
#include "engine/sources/scanner.hpp"
#include "setup/sources/common/beam_path.hpp"
#include "setup/sources/scanner/ct_headers.hpp"

namespace voxgray {
namespace {

constexpr double kGrayPerMilligray = 1e-3;

Scanner scanner_of(const ScannerSource& source) {
  const double half = source.collimation.value.value_or(0) / 2;
  return {.spectrum = source.spectrum,
          .axis = {source.isocentre.x, source.isocentre.y},
          .source_distance = source.source_distance.value.value(),
          .fan = source.fan.value(),
          .width = source.beam_width.value_or(std::array{-half, half}),
          .bow_tie = source.bow_tie,
          .sweeps = sweeps_of(source)};
}

void check_scanner_beam(const ScannerSource& source, const Scanner& scanner, const ScannerTables& tables) {
  if (const std::optional<BowTie>& bow_tie = scanner.bow_tie) {
    constexpr double kRounding = 0.5;  // degrees, over which a table's last thickness holds
    const auto angle = [&](double edge) {
      return std::atan(edge / scanner.source_distance) / kRadiansPerDegree;
    };
    if (bow_tie->angles.front() > angle(scanner.fan[0]) + kRounding ||
        bow_tie->angles.back() < angle(scanner.fan[1]) - kRounding) {
      source.bow_tie_quote.fail(fmt::format(
          "a table that covers the fan from {:.1f} to {:.1f} degrees, not only from {:g} to {:g}; one "
          "that begins at 0 stands for both sides",
          angle(scanner.fan[0]), angle(scanner.fan[1]), bow_tie->angles.front(), bow_tie->angles.back()));
    }
  }
  if (tables.efficiency() >= FieldCone::kLeastEfficiency) return;
  if (scanner.bow_tie)
    source.bow_tie_quote.fail(
        "a filter that lets more than a two-hundredth of the field through; check its material and its mm");
  throw InputError(
      fmt::format("{}: the beam is too thin for its distance from the central ray", source.where));
}

void check_axis(const ScannerSource& source, const Grid& grid, Warnings& warnings) {
  if (grid.holds({source.isocentre.x, source.isocentre.y, grid.origin.z})) return;
  warnings.add(fmt::format(
      "{}: the scanner's axis, at x = {:g} and y = {:g} mm, misses the phantom; check isocentre_mm",
      source.where, source.isocentre.x, source.isocentre.y));
}

CtdiIntegrals calibration_of(const ScannerSource& source, Scanner scanner, CtdiPhantom phantom) {
  const Phase phase("Simulating the CTDI");
  if (scanner.source_distance <= ctdi::radius(phantom))
    source.source_distance.quote.fail("a distance that puts the tube outside the CTDI phantom");
  return ctdi_integrals(std::move(scanner), phantom);
}

/// A pencil chamber misses more of a wide beam. So a console may scale such a beam's index from a narrow
/// one's, by their outputs. The editions of IEC 60601-2-44 differ in that, and the input must tell.
Scanner as_measured(const ScannerSource& source, Scanner scanner) {
  constexpr double kWidestWithoutDoubt = 40;  // mm; our judgement
  const double collimation = source.collimation.value.value();
  if (!source.ctdi_collimation && collimation > kWidestWithoutDoubt) {
    Quote{source.where + ".strength.ctdi_collimation_mm"}.fail(
        fmt::format("the collimation at which the phantom was measured, as the CTDIvol of a beam of {:g} mm "
                    "may be scaled from a narrower one's; the scanner's manual tells",
                    collimation));
  }
  for (double& edge : scanner.width) edge *= source.ctdi_collimation.value_or(collimation) / collimation;
  return scanner;
}

/// CTDIvol is the integral that one rotation gives, over the feed. So the scan's photons are CTDIvol times
/// its length, over the integral for one photon.
void find_photons(const Scanner& scanner, ScannerFindings& found) {
  const ScannerSource& source = found.resolved;
  found.photons = source.strength.histories;
  if (source.air_kerma) {
    if (found.central_kerma == 0)
      throw InputError(fmt::format(
          "{}: the isocentre is outside the field, so an air kerma there says nothing; give particles",
          source.where));
    found.photons = kGrayPerMilligray * *source.air_kerma * found.course.rotations / found.central_kerma;
  } else if (source.ctdi_vol) {
    found.calibration = calibration_of(source, as_measured(source, scanner), source.ctdi_phantom);
    if (!(found.calibration->weighted.value > 0 && found.calibration->weighted.uncertainty < 0.02))
      source.ctdi_vol->quote.fail(
          "another strength, as this beam hardly reaches the chambers of a CTDI phantom");
    const double length = found.course.rotations * std::abs(found.course.feed);
    found.photons =
        kGrayPerMilligray * source.ctdi_vol->value.value() * length / found.calibration->weighted.value;
  }
}

}  // namespace

SourceNeeds needs_of(const ScannerSource& /*asked*/, bool /*of_first_release*/) {
  return {.from_outside = true};
}

PreparedSource<ScannerFindings> set_up_source(const ScannerSource& asked, const SourceContext& context,
                                              Warnings& warnings) {
  ScannerFindings found{with_ct_headers(asked, context.patient.findings, warnings), {}};
  const ScannerSource& resolved = found.resolved;
  found.course = course_of(resolved);
  const Scanner scanner = scanner_of(resolved);
  const ScannerTables tables(scanner, context.grid());
  check_scanner_beam(resolved, scanner, tables);
  check_axis(resolved, context.grid(), warnings);
  if (scanner.fan[0] <= 0 && scanner.fan[1] >= 0 && scanner.width[0] <= 0 && scanner.width[1] >= 0)
    found.central_kerma = air_kerma(tables.central_fluence());
  find_photons(scanner, found);

  const auto* painted = std::get_if<PaintedPhantom>(&context.patient.resolved.phantom);
  if (painted != nullptr && painted->ctdi && context.alone && scanner.axis == std::array{0.0, 0.0}) {
    const bool is_known =
        found.calibration && resolved.ctdi_phantom == painted->ctdi && !resolved.ctdi_collimation;
    found.of_phantom = is_known ? found.calibration : calibration_of(resolved, scanner, *painted->ctdi);
  }

  Source source;
  source.shape = scanner;
  source.weight = found.photons;
  check_way_of_x_rays(source, fmt::format("sources[{}]", context.index), context, warnings);
  return {std::move(source), std::move(found)};
}

}  // namespace voxgray
