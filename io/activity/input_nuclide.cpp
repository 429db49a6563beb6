#include "io/activity/input_nuclide.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "core/errors.hpp"
#include "io/activity/nuclide_name.hpp"
#include "io/input_names.hpp"
#include "io/input_sections.hpp"
#include "io/suggestion.hpp"

namespace voxgray {
namespace {

constexpr double kMinDecayEnergy = 1e-6;  // MeV

Nuclide from_library(const JsonNode& node) {
  const std::optional<NuclideName> name = node.present() ? NuclideName::parse(node.text()) : std::nullopt;
  if (const Nuclide* nuclide = name ? find_nuclide(name->text()) : nullptr) return *nuclide;
  if (name && name->emits_alphas()) {
    throw InputError(
        fmt::format("{}: {} is refused, because it or its daughters emit alpha particles; they give most of "
                    "the dose, and are not transported",
                    node.where(), name->text()));
  }
  std::vector<std::string_view> names;
  for (const Nuclide& nuclide : nuclide_library()) names.push_back(nuclide.name);
  node.fail(fmt::format("{}, or an object with a name, half_life_s and emissions",
                        list_choices(names, name ? name->text() : "")));
}

Emission read_emission(const JsonNode& node) {
  const bool is_line = !node["min_MeV"].present() && !node["max_MeV"].present();
  node.allow_keys(is_line ? JsonNode::Names{"particle", "energy_MeV", "yield"}
                          : JsonNode::Names{"particle", "min_MeV", "max_MeV", "yield"});
  const Emission emission{static_cast<ParticleKind>(node["particle"].choice(kParticleNames)),
                          node[is_line ? "energy_MeV" : "min_MeV"].number(kEmissionEnergyRange),
                          node[is_line ? "energy_MeV" : "max_MeV"].number(kEmissionEnergyRange),
                          node["yield"].number(kYieldRange)};
  if (emission.high < emission.low) node["max_MeV"].fail("no less than min_MeV");
  return emission;
}

void check_totals(const JsonNode& node, const Nuclide& nuclide, std::vector<std::string>& warnings) {
  double yield = 0;
  double energy = 0;
  double most = 0;
  for (const Emission& emission : nuclide.emissions) {
    yield += emission.yield;
    energy += emission.yield * emission.mean_energy();
    if (emission.low > 0.05) most = std::max(most, emission.yield);  // only soft electrons come in showers
  }
  if (yield > Nuclide::kMaxYield || energy < kMinDecayEnergy) {
    throw InputError(
        fmt::format("{}: a decay emits {:g} particles with {:g} MeV; expected at most {:g} particles, and "
                    "{:g} MeV or more",
                    node.where(), yield, energy, Nuclide::kMaxYield, kMinDecayEnergy));
  }
  if (most > 2)
    warnings.push_back(
        fmt::format("{}: a yield is {:g} particles a decay; is it in per cent?", node.where(), most));
  const bool annihilates = std::ranges::any_of(nuclide.emissions, [](const Emission& each) {
    return each.particle == ParticleKind::kPhoton && std::abs(each.mean_energy() - kElectronMass) < 1e-4;
  });
  if (annihilates && emission_total(nuclide.emissions, ParticleKind::kPositron).yield > 0) {
    warnings.push_back(fmt::format(
        "{}: there are positrons and photons of 511 keV; transport makes the annihilation photons, "
        "so they count twice",
        node.where()));
  }
}

}  // namespace

Nuclide read_nuclide(const JsonNode& node, Input& input) {
  if (!node.present() || node.is_text()) return from_library(node);
  node.allow_keys({"name", "half_life_s", "emissions"});
  Nuclide nuclide{read_name(node["name"]), node["half_life_s"].number(kTimeRange), {}};
  const JsonNode emissions = node["emissions"];
  if (emissions.is_text()) {
    nuclide.emissions = read_emission_table(read_path(emissions, input), input.warnings);
  } else {
    for (const JsonNode& item : emissions.items(1, kMaxEmissions, "emissions, or the name of a CSV file"))
      nuclide.emissions.push_back(read_emission(item));
  }
  check_totals(emissions, nuclide, input.warnings);
  return nuclide;
}

bool is_built_in(const Nuclide& nuclide) {
  const Nuclide* known = find_nuclide(nuclide.name);
  const auto fields = [](const Emission& each) {
    return std::tie(each.particle, each.low, each.high, each.yield);
  };
  return known != nullptr && known->half_life == nuclide.half_life &&
         std::ranges::equal(known->emissions, nuclide.emissions, {}, fields, fields);
}

std::optional<double> read_half_life(const JsonNode& node, const Nuclide& nuclide) {
  if (node.is("physical")) return nuclide.half_life;
  if (node.is_text())
    node.fail(fmt::format("a number from {:g} to {:g} or \"physical\"", kTimeRange.min, kTimeRange.max));
  const std::optional<double> half_life = node.optional_number(kTimeRange);
  if (half_life > (1 + kSameHalfLife) * nuclide.half_life) {
    node.fail(fmt::format("an effective half-life, which is at most the physical one of {}, {:g} s",
                          nuclide.name, nuclide.half_life));
  }
  return half_life;
}

}  // namespace voxgray
