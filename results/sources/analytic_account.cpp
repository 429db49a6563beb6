#include "results/sources/analytic_account.hpp"

#include <fmt/format.h>

#include <variant>

#include "core/names.hpp"
#include "core/point_text.hpp"
#include "results/sources/nuclide_text.hpp"

namespace voxgray {
namespace {

std::string shape_text(const Beam& beam) {
  const std::string field = fmt::format("{:g} x {:g} mm", beam.field[0], beam.field[1]);
  const std::string path =
      fmt::format("from {} mm along {}", point_text(beam.position), point_text(normalized(beam.direction)));
  return beam.field_distance
             ? fmt::format("divergent beam {}, {} at {:g} mm", path, field, *beam.field_distance)
             : fmt::format("parallel beam {}, {}", path, field);
}

std::string shape_text(const BoxEmitter& box) {
  return fmt::format("isotropic in the box from {} to {} mm", point_text(box.min), point_text(box.max));
}

std::string shape_text(const PointEmitter& point) {
  return fmt::format("isotropic from {} mm", point_text(point.position));
}

/// Empty for a plain beam.
std::string shaping_text(const AnalyticSource& source) {
  const auto& [round, centre, spot] = source.shaping;
  std::string text = round ? "; round" : "";
  if (centre != BeamShaping{}.centre)
    text += fmt::format("; centred at ({:g}, {:g}) mm", centre[0], centre[1]);
  if (const auto* beam = std::get_if<Beam>(&source.shape); beam != nullptr && beam->turn != 0)
    text += fmt::format("; turned by {:g} degrees", beam->turn);
  if (spot != BeamShaping{}.spot) text += fmt::format("; a spot of {:g} x {:g} mm", spot[0], spot[1]);
  if (source.air_kerma) text += fmt::format("; {:g} mGy in air", source.air_kerma->milligray);
  if (source.air_kerma && source.air_kerma->distance)
    text += fmt::format(" at {:g} mm", *source.air_kerma->distance);
  return text;
}

}  // namespace

std::string energy_text(const Spectrum& spectrum) {
  const std::vector<double>& edges = spectrum.edges;
  if (edges.front() == edges.back()) return fmt::format("{:g} MeV", edges.front());
  return fmt::format("{:g} to {:g} MeV (mean {:.4g})", edges.front(), edges.back(), spectrum.mean());
}

SourceText source_text(const AnalyticFindings& found) {
  const AnalyticSource& source = found.resolved;
  const std::string emitted =
      source.nuclide
          ? decays_text(source.nuclide->data)
          : fmt::format("{}s of {}", name_of(kParticleNames, source.particle), energy_text(source.spectrum));
  const std::string shape = std::visit([](const auto& each) { return shape_text(each); }, source.shape);
  return {.summary = fmt::format("{}, {}{}", emitted, shape, shaping_text(source)),
          .decays = source.nuclide.has_value()};
}

/// The resolved input says all there is.
void add_to_record(const AnalyticFindings& /*found*/, RecordPlace /*place*/) {}

}  // namespace voxgray
