#include <algorithm>
#include <cmath>

#include "core/constants.hpp"
#include "io/input_names.hpp"
#include "io/input_sections.hpp"

namespace voxgray {
namespace {

constexpr std::size_t kMaxSources = 1000;
constexpr std::size_t kMaxSpectrumBins = 10'000;
constexpr Range kEnergyRange{kMinEnergy, kMaxEnergy};
constexpr Range kBinWeightRange{0, 1e30};
constexpr Range kSourceWeightRange{1e-12, 1e15};
constexpr Range kFieldDistanceRange{0.001, 1e5};
constexpr double kMinDirectionLength = 1e-6;

Spectrum read_binned_spectrum(const JsonNode& node) {
  node.allow_keys({"edges_MeV", "weights"});
  Spectrum spectrum;
  for (const JsonNode& item : node["edges_MeV"].items(2, kMaxSpectrumBins + 1, "energies")) {
    const double edge = item.number(kEnergyRange);
    if (!spectrum.edges.empty() && edge <= spectrum.edges.back()) item.fail("more than the edge before it");
    spectrum.edges.push_back(edge);
  }
  const std::size_t bins = spectrum.edges.size() - 1;
  for (const JsonNode& item : node["weights"].items(bins, bins, "weights (one fewer than edges_MeV)")) {
    spectrum.weights.push_back(item.number(kBinWeightRange));
  }
  if (std::ranges::max(spectrum.weights) < 1e-30)
    node["weights"].fail("at least one weight of 1e-30 or more");
  return spectrum;
}

Spectrum read_spectrum(const JsonNode& source) {
  const JsonNode energy = source["energy_MeV"];
  if (source["spectrum"].present()) {
    if (energy.present()) energy.fail("either energy_MeV or spectrum, not both");
    return read_binned_spectrum(source["spectrum"]);
  }
  const double line = energy.number(kEnergyRange);
  return {{line, line}, {1}};
}

void allow_source_keys(const JsonNode& node, JsonNode::Names keys) {
  keys.insert(keys.begin(), {"type", "particle", "energy_MeV", "spectrum", "weight"});
  node.allow_keys(keys);
}

Beam read_beam(const JsonNode& node) {
  allow_source_keys(node, {"position_mm", "direction", "field_mm", "field_distance_mm"});
  Beam beam;
  beam.position = node["position_mm"].vector(kCoordinateRange);
  beam.direction = node["direction"].vector(kCoordinateRange);
  if (norm(beam.direction) < kMinDirectionLength)
    node["direction"].fail("a vector that is not zero, such as [0, 0, 1]");
  beam.field_distance = node["field_distance_mm"].optional_number(kFieldDistanceRange);
  // A parallel beam may be a line or a pencil; a divergent one needs a solid angle.
  const Range side_range = beam.field_distance ? kLengthRange : Range{0, kLengthRange.max};
  const std::vector<JsonNode> sides = node["field_mm"].items(2, 2, "side lengths");
  beam.field = {sides[0].number(side_range), sides[1].number(side_range)};
  return beam;
}

BoxEmitter read_box(const JsonNode& node) {
  allow_source_keys(node, {"min_mm", "max_mm"});
  const BoxEmitter box{node["min_mm"].vector(kCoordinateRange), node["max_mm"].vector(kCoordinateRange)};
  if (box.min.x > box.max.x || box.min.y > box.max.y || box.min.z > box.max.z) {
    node["max_mm"].fail("no less than min_mm along every axis");
  }
  return box;
}

PointEmitter read_point(const JsonNode& node) {
  allow_source_keys(node, {"position_mm"});
  return {node["position_mm"].vector(kCoordinateRange)};
}

Source read_source(const JsonNode& node) {
  const JsonNode type_node = node["type"];
  if (type_node.is("activity") || type_node.is("phase_space")) type_node.refuse_unsupported();
  node["nuclide"].refuse_unsupported();

  Source source;
  const std::string_view type = kSourceTypeNames.at(type_node.choice(kSourceTypeNames));
  if (type == "beam") source.shape = read_beam(node);
  if (type == "box") source.shape = read_box(node);
  if (type == "point") source.shape = read_point(node);
  source.particle = static_cast<ParticleKind>(node["particle"].choice(kParticleNames));
  source.spectrum = read_spectrum(node);
  source.weight = node["weight"].optional_number(kSourceWeightRange).value_or(1);
  return source;
}

}  // namespace

std::vector<Source> read_sources(const JsonNode& node) {
  std::vector<Source> sources;
  for (const JsonNode& item : node.items(1, kMaxSources, "sources")) sources.push_back(read_source(item));
  return sources;
}

}  // namespace voxgray
