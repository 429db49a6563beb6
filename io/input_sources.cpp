#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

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
constexpr Range kStrengthRange{1e-6, 1e25};
constexpr Range kTimeRange{1e-6, 1e18};  // s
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
  keys.insert(keys.begin(), {"type", "particle", "energy_MeV", "spectrum", "weight", "strength"});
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

double read_decays(const JsonNode& node) {
  const double activity = node["activity_Bq"].number(kStrengthRange);
  const double duration = node["duration_s"].number(kTimeRange);
  const std::optional<double> half_life = node["half_life_s"].optional_number(kTimeRange);
  if (!half_life) return activity * duration;
  const double mean_life = *half_life / std::numbers::ln2;
  return -activity * mean_life * std::expm1(-duration / mean_life);
}

/// The number of particles that the source emits in all.
double read_strength(const JsonNode& node, const Source& source) {
  const Beam* beam = std::get_if<Beam>(&source.shape);
  double particles = 0;
  if (node["fluence_per_cm2"].present()) {
    node.allow_keys({"fluence_per_cm2"});
    if (beam == nullptr) node["fluence_per_cm2"].fail("particles or an activity: only a beam has a fluence");
    const double area = beam->field[0] * beam->field[1] * kCmPerMm * kCmPerMm;
    particles = node["fluence_per_cm2"].number(kStrengthRange) * area;
  } else if (node["activity_Bq"].present()) {
    node.allow_keys({"activity_Bq", "particles_per_decay", "duration_s", "half_life_s"});
    if (beam != nullptr)
      node["activity_Bq"].fail("particles or a fluence: a beam takes only a part of the decays");
    particles = read_decays(node) * node["particles_per_decay"].number({1e-9, 1000});
  } else {
    node.allow_keys({"particles", "fluence_per_cm2", "activity_Bq"});
    particles = node["particles"].number(kStrengthRange);
  }
  if (particles < kStrengthRange.min || particles > kStrengthRange.max) {
    node.fail(fmt::format("what comes to {:g} to {:g} particles, not {:g}", kStrengthRange.min,
                          kStrengthRange.max, particles));
  }
  return particles;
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
  if (node["strength"].present()) {
    if (node["weight"].present()) node["weight"].fail("either weight or strength, not both");
    source.weight = read_strength(node["strength"], source);
  }
  return source;
}

}  // namespace

void read_sources(const JsonNode& node, Input& input) {
  const std::vector<JsonNode> items = node.items(1, kMaxSources, "sources");
  double total = 0;
  for (const JsonNode& item : items) {
    total += input.problem.sources.emplace_back(read_source(item)).weight;
    if (item["strength"].present() != items[0]["strength"].present())
      item["strength"].fail("a strength for every source, or for none");
  }
  if (items[0]["strength"].present()) input.source_particles = total;
}

}  // namespace voxgray
