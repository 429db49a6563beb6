#include "results/sources/scanner_account.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/names.hpp"
#include "core/point_text.hpp"
#include "results/sources/analytic_account.hpp"

namespace voxgray {
namespace {

constexpr double kMilligrayPerGray = 1000;

std::string course_text(const ScannerFindings& found) {
  const ScannerSource& source = found.resolved;
  const ScanCourse& course = found.course;
  const std::string start = point_text(source.isocentre);
  if (source.path == ScannerSource::Path::kHelical) {
    return fmt::format("{:.4g} rotations at a pitch of {:g}, from {} to z = {:g} mm; {}", course.rotations,
                       source.pitch.value.value(), start, course.last_z,
                       source.start_angle
                           ? fmt::format("the tube starts at {:g} degrees", *source.start_angle)
                           : "the mean over all starting angles");
  }
  const std::string arc = fmt::format("from {:g} to {:g} degrees", source.start_angle.value(),
                                      source.start_angle.value() + source.arc);
  if (course.rotations == 1) return fmt::format("{} around {} mm", arc, start);
  return fmt::format("{:g} rotations {}, {:g} mm apart from {} to z = {:g} mm", course.rotations, arc,
                     std::abs(course.feed), start, course.last_z);
}

std::string scanner_beam_text(const ScannerSource& source) {
  const auto extent = [](std::array<double, 2> edges) {
    return edges[0] == -edges[1] ? fmt::format("{:.4g}", 2 * edges[1])
                                 : fmt::format("{:.4g} to {:.4g}", edges[0], edges[1]);
  };
  const double half = source.collimation.value.value_or(0) / 2;
  return fmt::format(
      "{} by {} mm at {:g} mm from the focus; {}", extent(source.fan.value()),
      extent(source.beam_width.value_or(std::array{-half, half})), source.source_distance.value.value(),
      source.bow_tie
          ? fmt::format("a bow-tie of {:g} to {:g} mm", std::ranges::min(source.bow_tie->thicknesses),
                        std::ranges::max(source.bow_tie->thicknesses))
          : "no bow-tie");
}

double kerma_per_rotation(const ScannerFindings& found) {
  return kMilligrayPerGray * found.central_kerma * found.photons / found.course.rotations;
}

}  // namespace

SourceText source_text(const ScannerFindings& found) {
  const ScannerSource& source = found.resolved;
  TextRows rows{{"Scan", course_text(found)}, {"Beam", scanner_beam_text(source)}};
  for (const auto& [table, name] :
       {std::pair{&source.current_by_z, "z"}, {&source.current_by_angle, "angle"}}) {
    if (table->currents.empty()) continue;
    const auto [least, most] = std::ranges::minmax(table->currents);
    rows.emplace_back("Tube current", fmt::format("{:g} to {:g} mA by {}", least, most, name));
  }
  if (found.calibration) {
    rows.emplace_back("CTDIvol", fmt::format("{:.4g} mGy in the {} phantom; simulating that adds {:.2g} % to "
                                             "the uncertainty of all doses alike",
                                             source.ctdi_vol.value().value.value(),
                                             name_of(kCtdiPhantomNames, source.ctdi_phantom),
                                             100 * found.calibration->weighted.uncertainty));
  }
  if (source.unit() == DoseUnit::kGray && found.central_kerma > 0)
    rows.emplace_back("Air kerma", fmt::format("{:.4g} mGy in a mean rotation, free in air at the isocentre",
                                               kerma_per_rotation(found)));
  constexpr std::array<std::string_view, 3> kScans{"an axial", "a helical", "a cone-beam"};
  return {.summary = fmt::format("{} scan with photons of {}", name_of(kScans, source.path),
                                 energy_text(source.spectrum)),
          .details = rows,
          .history = source.bow_tie ? "one photon that leaves the bow-tie" : ""};
}

void add_to_record(const ScannerFindings& found, RecordPlace place) {
  const ScannerSource& source = found.resolved;
  Json json{{"rotations", found.course.rotations},
            {"feed_mm", found.course.feed},
            {"last_z_mm", found.course.last_z},
            {"air_kerma_per_photon_Gy", found.central_kerma}};
  if (source.unit() == DoseUnit::kGray) {
    json["photons"] = found.photons;
    json["air_kerma_per_rotation_mGy"] = kerma_per_rotation(found);
  }
  if (found.calibration) json["calibration_uncertainty"] = found.calibration->weighted.uncertainty;
  if (const std::optional<CtdiIntegrals>& phantom = found.of_phantom) {
    const bool is_measurement =
        source.path == ScannerSource::Path::kAxial && found.course.rotations == 1 && source.isocentre.z == 0;
    json["rods"] = {
        {"air_over_pmma", {phantom->air_over_pmma_at_centre, phantom->air_over_pmma_at_periphery}},
        {"collimation_mm", is_measurement ? Json(source.collimation.value.value()) : Json()}};
  }
  place.own["scanner"] = json;
}

}  // namespace voxgray
