#include "input/sources/analytic_json.hpp"

#include <variant>

#include "core/constants.hpp"
#include "core/names.hpp"
#include "engine/sources/shaped_beam.hpp"
#include "geometry/limits.hpp"
#include "input/language/values.hpp"
#include "input/sources/nuclide_json.hpp"
#include "input/sources/spectrum_json.hpp"
#include "input/sources/strength_json.hpp"

namespace voxgray {
namespace {

constexpr Range kFieldDistanceRange{0.001, 1e5};
constexpr Range kSpotRange{0, 1000};

/// A shape's own keys, and those that all shapes have.
void allow_source_keys(const JsonNode& node, JsonNode::Names keys) {
  keys.insert(keys.begin(),
              {"type", "particle", "energy_MeV", "energy_fwhm_MeV", "spectrum", "weight", "strength"});
  node.allow_keys(keys);
}

/// The source with all but its shape: what it emits, and how much. `field_area` is a beam's, in cm².
AnalyticSource read_emission_keys(const JsonNode& node, const Locator& locator,
                                  std::optional<double> field_area = {}) {
  AnalyticSource source;
  source.where = node.where();
  if (node["nuclide"].present()) {
    for (const char* key : {"particle", "energy_MeV", "energy_fwhm_MeV", "spectrum"}) {
      if (node[key].present()) node[key].fail("none beside a nuclide, which has its own emissions");
    }
    source.nuclide = read_nuclide(node["nuclide"], locator);
    source.strength = read_decay_strength(node, source.nuclide->data);
  } else {
    source.particle = static_cast<ParticleKind>(node["particle"].choice(kParticleNames));
    source.spectrum = read_source_spectrum(node, locator);
    source.strength = read_particle_strength(node, field_area);
  }
  return source;
}

std::array<double, 2> read_pair(const JsonNode& node, Range range, std::string_view what) {
  const std::vector<JsonNode> items = node.items(2, 2, what);
  return {items[0].number(range), items[1].number(range)};
}

/// Gives the beam its field's sides, and returns the rest.
BeamShaping read_field(const JsonNode& node, Beam& beam) {
  // A parallel beam may be a line or a pencil; a divergent one needs a solid angle.
  const Range side_range = beam.field_distance ? kLengthRange : Range{0, kLengthRange.max};
  BeamShaping shaping{.round = node["field_diameter_mm"].present()};
  if (shaping.round) {
    if (node["field_mm"].present()) node["field_mm"].fail("either field_mm or field_diameter_mm, not both");
    beam.field.fill(node["field_diameter_mm"].number(side_range));
  } else {
    beam.field = read_pair(node["field_mm"], side_range, "side lengths");
  }
  if (node["field_centre_mm"].present())
    shaping.centre = read_pair(node["field_centre_mm"], kCoordinateRange, "distances from the axis");
  if (const JsonNode spot = node["spot_fwhm_mm"]; spot.is_list()) {
    shaping.spot = read_pair(spot, kSpotRange, "widths");
  } else if (spot.present()) {
    shaping.spot.fill(spot.number(kSpotRange));
  }
  return shaping;
}

AirKerma read_air_kerma(const JsonNode& node, const Beam& beam, ParticleKind particle) {
  if (particle != ParticleKind::kPhoton)
    node["air_kerma_mGy"].fail("particles or a fluence: only photons have an air kerma");
  node.allow_keys(beam.field_distance ? JsonNode::Names{"air_kerma_mGy", "distance_mm"}
                                      : JsonNode::Names{"air_kerma_mGy"});
  AirKerma kerma{node["air_kerma_mGy"].number({1e-9, 1e9}), {}};
  if (beam.field_distance) kerma.distance = node["distance_mm"].number(kFieldDistanceRange);
  return kerma;
}

Json emission_json(const AnalyticSource& source) {
  if (source.nuclide) return {{"nuclide", nuclide_json(*source.nuclide)}};
  Json json{{"particle", name_of(kParticleNames, source.particle)}};
  json.update(source_spectrum_json(source.spectrum));
  return json;
}

Json shape_json(const Beam& beam) {
  Json json{{"type", "beam"},
            {"position_mm", list(beam.position)},
            {"direction", list(beam.direction)},
            {"field_mm", beam.field}};
  if (beam.field_distance) json["field_distance_mm"] = *beam.field_distance;
  if (beam.turn != 0) json["rotation_deg"] = beam.turn;
  return json;
}

/// To a beam's keys.
void add_shaping(const BeamShaping& shaping, Json& json) {
  if (shaping.round) {
    const double diameter = json["field_mm"][0];
    json.erase("field_mm");
    json["field_diameter_mm"] = diameter;
  }
  if (shaping.centre != BeamShaping{}.centre) json["field_centre_mm"] = shaping.centre;
  if (shaping.spot != BeamShaping{}.spot) json["spot_fwhm_mm"] = shaping.spot;
}

Json shape_json(const BoxEmitter& box) {
  return {{"type", "box"}, {"min_mm", list(box.min)}, {"max_mm", list(box.max)}};
}

Json shape_json(const PointEmitter& point) {
  return {{"type", "point"}, {"position_mm", list(point.position)}};
}

}  // namespace

AnalyticSource read_beam_source(const JsonNode& node, const Locator& locator) {
  if (node["nuclide"].present()) node["nuclide"].fail("a particle and its energy: a beam has no decays");
  allow_source_keys(node, {"position_mm", "direction", "field_mm", "field_diameter_mm", "field_distance_mm",
                           "field_centre_mm", "rotation_deg", "spot_fwhm_mm"});
  Beam beam;
  beam.position = node["position_mm"].vector(kCoordinateRange);
  beam.direction = read_direction(node["direction"]);
  beam.field_distance = node["field_distance_mm"].optional_number(kFieldDistanceRange);
  beam.turn = node["rotation_deg"].optional_number({-360, 360}).value_or(0);
  const BeamShaping shaping = read_field(node, beam);
  AnalyticSource source = read_emission_keys(node, locator, field_area(beam, shaping) * kCmPerMm * kCmPerMm);
  if (node["strength"].present() && node["strength"]["air_kerma_mGy"].present())
    source.air_kerma = read_air_kerma(node["strength"], beam, source.particle);
  source.shape = beam;
  source.shaping = shaping;
  return source;
}

AnalyticSource read_box_source(const JsonNode& node, const Locator& locator) {
  allow_source_keys(node, {"nuclide", "min_mm", "max_mm"});
  const BoxEmitter box{node["min_mm"].vector(kCoordinateRange), node["max_mm"].vector(kCoordinateRange)};
  if (box.min.x > box.max.x || box.min.y > box.max.y || box.min.z > box.max.z) {
    node["max_mm"].fail("no less than min_mm along every axis");
  }
  AnalyticSource source = read_emission_keys(node, locator);
  source.shape = box;
  return source;
}

AnalyticSource read_point_source(const JsonNode& node, const Locator& locator) {
  allow_source_keys(node, {"nuclide", "position_mm"});
  const PointEmitter point{node["position_mm"].vector(kCoordinateRange)};
  AnalyticSource source = read_emission_keys(node, locator);
  source.shape = point;
  return source;
}

Json source_json(const AnalyticSource& source) {
  const Json shape = std::visit([](const auto& each) { return shape_json(each); }, source.shape);
  Json json{{"type", shape["type"]}};
  json.update(emission_json(source));
  json.update(shape);
  add_shaping(source.shaping, json);
  json.update(strength_json(source.strength, source.nuclide.has_value()));
  if (const std::optional<AirKerma>& kerma = source.air_kerma) {
    json["strength"] = {{"air_kerma_mGy", kerma->milligray}};
    if (kerma->distance) json["strength"]["distance_mm"] = *kerma->distance;
  }
  return json;
}

}  // namespace voxgray
