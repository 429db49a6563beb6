#include "input/sources/scanner_json.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/names.hpp"
#include "geometry/limits.hpp"
#include "input/language/values.hpp"
#include "input/patient/patient_json.hpp"
#include "input/sources/spectrum_json.hpp"
#include "input/sources/strength_json.hpp"
#include "input/sources/two_columns.hpp"

namespace voxgray {
namespace {

using ScanPath = ScannerSource::Path;

constexpr ColumnKey kCurrentColumn{"mA", {0, 1e6}};
constexpr ColumnKey kHeightColumn{"z_mm", kCoordinateRange};
constexpr ColumnKey kTubeAngleColumn{"angle_deg", {-360, 720}};

ScanNumber read_scan_number(const JsonNode& node, Range range) {
  if (node.is("ct")) return {std::nullopt, quote(node)};
  if (!node.present() || node.is_text())
    node.fail(
        fmt::format(R"(a number from {:g} to {:g}, or "ct" for what the CT states)", range.min, range.max));
  return {node.number(range), quote(node)};
}

Json scan_number_json(const ScanNumber& number) {
  return number.value ? Json(*number.value) : Json("ct");
}

/// A whole width, or two edges from the central ray.
std::array<double, 2> read_edges(const JsonNode& node) {
  constexpr double kNarrowest = 0.01, kWidest = 10'000;
  if (!node.is_list()) {
    const double half = node.number({kNarrowest, kWidest}) / 2;
    return {-half, half};
  }
  const std::vector<JsonNode> edges = node.items(2, 2, "distances from the central ray");
  const double low = edges[0].number({-kWidest, kWidest}), high = edges[1].number({-kWidest, kWidest});
  if (high - low < kNarrowest) node.fail("two ascending distances from the central ray");
  return {low, high};
}

/// A table from the central ray outwards stands for both sides.
BowTie read_bow_tie(const JsonNode& node, const Locator& locator) {
  node.allow_keys({"material", "density_g_cm3", "materials", "file", "angle_deg", "thickness_mm"});
  const std::vector<MaterialCase> own =
      node["materials"].present() ? read_materials(node["materials"]) : std::vector<MaterialCase>{};
  auto [angles, thicknesses] =
      read_two_columns(node, locator, {"angle_deg", {-90, 90}}, {"thickness_mm", {0, 1000}});
  BowTie bow_tie{read_part_material(node, own), {}, {}};
  if (angles.front() == 0) {
    for (std::size_t i = angles.size() - 1; i > 0; --i) {
      bow_tie.angles.push_back(-angles[i]);
      bow_tie.thicknesses.push_back(thicknesses[i]);
    }
  }
  bow_tie.angles.insert(bow_tie.angles.end(), angles.begin(), angles.end());
  bow_tie.thicknesses.insert(bow_tie.thicknesses.end(), thicknesses.begin(), thicknesses.end());
  return bow_tie;
}

CurrentTable read_current_table(const JsonNode& node, const Locator& locator, ColumnKey place) {
  if (!node.present()) return {};
  if (!node.is_object())
    node.fail(
        fmt::format("an object with {} and mA, or with the file of a table that has those", place.name));
  node.allow_keys({"file", place.name, kCurrentColumn.name});
  auto [places, currents] = read_two_columns(node, locator, place, kCurrentColumn);
  return {std::move(places), std::move(currents), quote(node)};
}

void allow_scanner_keys(const JsonNode& node, ScanPath path) {
  JsonNode::Names keys{
      "type",    "path",          "energy_MeV",   "spectrum",        "bowtie",           "source_distance_mm",
      "fan_mm",  "beam_width_mm", "isocentre_mm", "start_angle_deg", "current_by_angle", "weight",
      "strength"};
  if (path != ScanPath::kConeBeam) keys.insert(keys.end(), {"collimation_mm", "end_z_mm", "current_by_z"});
  if (path == ScanPath::kHelical) keys.insert(keys.end(), {"pitch", "reverse"});
  if (path != ScanPath::kHelical) keys.emplace_back("arc_deg");
  if (path == ScanPath::kAxial) keys.emplace_back("step_mm");
  node.allow_keys(keys);
}

void read_scan_path(const JsonNode& node, ScannerSource& source) {
  source.isocentre = node["isocentre_mm"].vector(kCoordinateRange);
  source.end_z = node["end_z_mm"].optional_number(kCoordinateRange).value_or(source.isocentre.z);
  source.start_angle = node["start_angle_deg"].optional_number({-360, 360});
  if (source.path == ScanPath::kHelical) {
    if (source.end_z == source.isocentre.z)
      node["end_z_mm"].fail("the z at which the helix ends, which is not that of isocentre_mm");
    source.pitch = read_scan_number(node["pitch"], ScannerSource::kPitchRange);
    source.arc = node["reverse"].present() && node["reverse"].flag() ? -360 : 360;
    return;
  }
  source.arc = node["arc_deg"].optional_number({-720, 720}).value_or(360);
  if (std::fmod(source.arc, 360) != 0 || source.arc == 0)
    source.start_angle = node["start_angle_deg"].number({-360, 360});
  source.start_angle = source.start_angle.value_or(0);
  source.step = node["step_mm"].optional_number(ScannerSource::kCollimationRange);
}

/// The whole exposure of a cone beam is one rotation.
std::string_view air_kerma_key(ScanPath path) {
  return path == ScanPath::kConeBeam ? "air_kerma_mGy" : "air_kerma_per_rotation_mGy";
}

void read_scanner_strength(const JsonNode& source_node, ScannerSource& source) {
  const JsonNode node = source_node["strength"];
  source.strength = {read_weight(source_node), DoseUnit::kPerHistory};
  if (!node.present()) return;
  if (source_node["weight"].present()) source_node["weight"].fail("either weight or strength, not both");
  source.strength.unit = DoseUnit::kGray;
  const std::string_view kerma_key = air_kerma_key(source.path);
  if (node["ctdi_vol_mGy"].present()) {
    if (source.path == ScanPath::kConeBeam)
      node["ctdi_vol_mGy"].fail("air_kerma_mGy, as makers differ in what they call a cone beam's CTDI");
    node.allow_keys({"ctdi_vol_mGy", "ctdi_phantom", "ctdi_collimation_mm"});
    source.ctdi_collimation =
        node["ctdi_collimation_mm"].optional_number({ScannerSource::kCollimationRange.min, ctdi::kRodLength});
    source.ctdi_vol = read_scan_number(node["ctdi_vol_mGy"], ScannerSource::kDoseRange);
    source.ctdi_phantom = static_cast<CtdiPhantom>(node["ctdi_phantom"].choice(kCtdiPhantomNames));
  } else if (node[kerma_key].present()) {
    node.allow_keys({kerma_key});
    source.air_kerma = node[kerma_key].number(ScannerSource::kDoseRange);
  } else {
    node.allow_keys({"ctdi_vol_mGy", kerma_key, "particles"});
    source.strength.histories = node["particles"].number(kStrengthRange);
  }
}

void add_scan_path(const ScannerSource& source, Json& json) {
  json["isocentre_mm"] = list(source.isocentre);
  if (source.path != ScanPath::kConeBeam) json["end_z_mm"] = source.end_z;
  if (source.start_angle) json["start_angle_deg"] = *source.start_angle;
  if (source.path == ScanPath::kHelical) {
    json["pitch"] = scan_number_json(source.pitch);
    json["reverse"] = source.arc < 0;
  } else {
    json["arc_deg"] = source.arc;
  }
  if (source.step) json["step_mm"] = *source.step;
  if (source.current_from_ct) json["current_by_z"] = "ct";
  if (const CurrentTable& table = source.current_by_z; !table.places.empty())
    json["current_by_z"] = {{"z_mm", table.places}, {"mA", table.currents}};
  if (const CurrentTable& table = source.current_by_angle; !table.places.empty())
    json["current_by_angle"] = {{"angle_deg", table.places}, {"mA", table.currents}};
}

}  // namespace

ScannerSource read_scanner_source(const JsonNode& node, const Locator& locator) {
  ScannerSource source;
  source.where = node.where();
  source.path = static_cast<ScanPath>(node["path"].choice(ScannerSource::kPathNames));
  allow_scanner_keys(node, source.path);
  source.spectrum = read_source_spectrum(node, locator);
  if (node["bowtie"].present()) source.bow_tie = read_bow_tie(node["bowtie"], locator);
  source.bow_tie_quote = quote(node["bowtie"]);
  source.source_distance = read_scan_number(node["source_distance_mm"], ScannerSource::kDistanceRange);
  if (!node["fan_mm"].is("ct")) source.fan = read_edges(node["fan_mm"]);
  source.fan_quote = quote(node["fan_mm"]);
  if (source.path != ScanPath::kConeBeam)
    source.collimation = read_scan_number(node["collimation_mm"], ScannerSource::kCollimationRange);
  if (source.path == ScanPath::kConeBeam || node["beam_width_mm"].present())
    source.beam_width = read_edges(node["beam_width_mm"]);
  read_scan_path(node, source);
  source.current_from_ct = node["current_by_z"].is("ct");
  if (!source.current_from_ct)
    source.current_by_z = read_current_table(node["current_by_z"], locator, kHeightColumn);
  source.current_by_z.quote = quote(node["current_by_z"]);
  source.current_by_angle = read_current_table(node["current_by_angle"], locator, kTubeAngleColumn);
  read_scanner_strength(node, source);
  return source;
}

Json source_json(const ScannerSource& source) {
  Json json{{"type", "scanner"}, {"path", name_of(ScannerSource::kPathNames, source.path)}};
  json.update(source_spectrum_json(source.spectrum));
  if (const std::optional<BowTie>& bow_tie = source.bow_tie) {
    json["bowtie"] = {{"material", "filter"},
                      {"materials", {{"filter", part_material_json(bow_tie->material)}}},
                      {"angle_deg", bow_tie->angles},
                      {"thickness_mm", bow_tie->thicknesses}};
  }
  json["source_distance_mm"] = scan_number_json(source.source_distance);
  json["fan_mm"] = source.fan ? Json(*source.fan) : Json("ct");
  if (source.path != ScanPath::kConeBeam) json["collimation_mm"] = scan_number_json(source.collimation);
  if (source.beam_width) json["beam_width_mm"] = *source.beam_width;
  add_scan_path(source, json);
  json.update(strength_json(source.strength, /*in_decays=*/false));
  if (source.air_kerma) json["strength"] = {{air_kerma_key(source.path), *source.air_kerma}};
  if (source.ctdi_vol) {
    json["strength"] = {{"ctdi_vol_mGy", scan_number_json(*source.ctdi_vol)},
                        {"ctdi_phantom", name_of(kCtdiPhantomNames, source.ctdi_phantom)}};
    if (source.ctdi_collimation) json["strength"]["ctdi_collimation_mm"] = *source.ctdi_collimation;
  }
  return json;
}

}  // namespace voxgray
