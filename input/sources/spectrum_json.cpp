#include "input/sources/spectrum_json.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/constants.hpp"
#include "core/errors.hpp"
#include "formats/spectrum/spectrum_file.hpp"

namespace voxgray {
namespace {

constexpr Range kSpectrumEnergyRange{kMinEnergy, kMaxEnergy};

std::vector<double> read_spectrum_weights(const JsonNode& node, std::size_t count, std::string_view what) {
  std::vector<double> weights;
  for (const JsonNode& item : node.items(count, count, what)) weights.push_back(item.number({0, 1e30}));
  if (std::ranges::max(weights) < 1e-30) node.fail("at least one weight of 1e-30 or more");
  return weights;
}

/// Between two lines lies a bin without weight.
Spectrum spectrum_of(std::span<const SpectrumBin> bins) {
  Spectrum spectrum{{bins.front().low}, {}};
  for (const auto& [low, high, weight] : bins) {
    if (low == high && !spectrum.weights.empty()) {
      spectrum.edges.push_back(low);
      spectrum.weights.push_back(0);
    }
    spectrum.edges.push_back(high);
    spectrum.weights.push_back(weight);
  }
  return spectrum;
}

Spectrum read_lines(const JsonNode& node) {
  node.allow_keys({"lines_MeV", "weights"});
  const std::vector<JsonNode> lines = node["lines_MeV"].items(1, kMaxSpectrumBins, "energies");
  std::vector<SpectrumBin> bins;
  for (const double weight :
       read_spectrum_weights(node["weights"], lines.size(), "weights (one for each of lines_MeV)")) {
    const double energy = lines[bins.size()].number(kSpectrumEnergyRange);
    bins.push_back({energy, energy, weight});
  }
  std::ranges::stable_sort(bins, {}, &SpectrumBin::low);
  return spectrum_of(bins);
}

/// Tables often begin at zero, and end in empty bins. The first bin that reaches above the least energy is
/// cut there, and keeps its particles. Bins wholly out of range may hold a thousandth of the energy.
Spectrum within_range(std::vector<SpectrumBin> bins, const std::filesystem::path& path) {
  const auto is_outside = [](const SpectrumBin& bin) {
    return bin.high > kMaxEnergy || (bin.low < kMinEnergy && bin.high <= kMinEnergy * (1 + 1e-9));
  };
  const double most = std::ranges::max(bins, {}, &SpectrumBin::weight).weight;
  double energy = 0, lost = 0;
  for (SpectrumBin& bin : bins) {
    bin.weight /= most;
    (is_outside(bin) ? lost : energy) += bin.weight * std::abs(bin.low + bin.high);
  }
  if (!(energy > 1000 * lost)) {
    throw InputError(fmt::format(
        "{}: its energies are from {:g} to {:g} MeV; expected {:g} to {:g} MeV, so check their unit",
        path.string(), bins.front().low, bins.back().high, kMinEnergy, kMaxEnergy));
  }
  std::erase_if(bins, is_outside);
  const auto has_weight = [](const SpectrumBin& bin) { return bin.weight > 0; };
  bins.erase(bins.begin(), std::ranges::find_if(bins, has_weight));
  while (!has_weight(bins.back())) bins.pop_back();
  bins.front().low = std::max(bins.front().low, kMinEnergy);
  return spectrum_of(bins);
}

/// Its name, or an object with that and with what the file leaves open.
Spectrum read_spectrum_from_file(const JsonNode& node, const Locator& locator) {
  SpectrumHints hints{.where = node.where()};
  if (node.is_object()) {
    node.allow_keys({"file", "energy_unit", "energies", "values"});
    const auto read = [&]<class Choice>(const char* key, const auto& names, std::optional<Choice>& choice) {
      if (node[key].present()) choice = static_cast<Choice>(node[key].choice(names));
    };
    read("energy_unit", SpectrumHints::kUnitNames, hints.unit);
    read("energies", SpectrumHints::kEnergiesNames, hints.energies);
    read("values", SpectrumHints::kValuesNames, hints.values);
  }
  const std::filesystem::path path = locator.path(node.is_object() ? node["file"] : node);
  return within_range(read_spectrum_file(path, hints), path);
}

/// In bins of a twentieth of σ, out to 4σ.
Spectrum gaussian_spectrum(double mean, const JsonNode& width) {
  constexpr int kBinsOnEachSide = 80;
  constexpr double kReach = 4;
  const double sigma = width.number({1e-6 * mean, kMaxEnergy}) / std::sqrt(8 * std::numbers::ln2);
  if (mean - kReach * sigma < kMinEnergy || mean + kReach * sigma > kMaxEnergy)
    width.fail(
        fmt::format("a width whose four standard deviations about energy_MeV lie within {:g} to {:g} MeV",
                    kMinEnergy, kMaxEnergy));
  Spectrum spectrum{{mean - kReach * sigma}, {}};
  for (int edge = 1 - kBinsOnEachSide; edge <= kBinsOnEachSide; ++edge) {
    const double low = kReach * (edge - 1) / kBinsOnEachSide, high = kReach * edge / kBinsOnEachSide;
    spectrum.edges.push_back(mean + high * sigma);
    spectrum.weights.push_back(std::erf(high / std::numbers::sqrt2) - std::erf(low / std::numbers::sqrt2));
  }
  return spectrum;
}

}  // namespace

Spectrum read_binned_spectrum(const JsonNode& node, Range energies) {
  node.allow_keys({"edges_MeV", "weights"});
  Spectrum spectrum;
  for (const JsonNode& item : node["edges_MeV"].items(2, kMaxSpectrumBins + 1, "energies")) {
    const double edge = item.number(energies);
    if (!spectrum.edges.empty() && edge <= spectrum.edges.back()) item.fail("more than the edge before it");
    spectrum.edges.push_back(edge);
  }
  spectrum.weights =
      read_spectrum_weights(node["weights"], spectrum.edges.size() - 1, "weights (one fewer than edges_MeV)");
  return spectrum;
}

Spectrum read_source_spectrum(const JsonNode& source, const Locator& locator) {
  const JsonNode energy = source["energy_MeV"], width = source["energy_fwhm_MeV"], node = source["spectrum"];
  if (!node.present()) {
    const double line = energy.number(kSpectrumEnergyRange);
    return width.optional_number({0, kMaxEnergy}) > 0.0 ? gaussian_spectrum(line, width)
                                                        : Spectrum{{line, line}, {1}};
  }
  if (energy.present()) energy.fail("either energy_MeV or spectrum, not both");
  if (width.present()) width.fail("none beside a spectrum; it is the spread of energy_MeV");
  if (node.is_text() || node["file"].present()) return read_spectrum_from_file(node, locator);
  return node["lines_MeV"].present() ? read_lines(node) : read_binned_spectrum(node, kSpectrumEnergyRange);
}

Json spectrum_json(const Spectrum& spectrum) {
  if (spectrum.edges[0] < spectrum.edges[1])
    return {{"edges_MeV", spectrum.edges}, {"weights", spectrum.weights}};
  Json json;
  for (std::size_t bin = 0; bin < spectrum.weights.size(); bin += 2) {
    json["lines_MeV"].push_back(spectrum.edges[bin]);
    json["weights"].push_back(spectrum.weights[bin]);
  }
  return json;
}

Json source_spectrum_json(const Spectrum& spectrum) {
  if (spectrum.edges.size() == 2 && spectrum.edges[0] == spectrum.edges[1] && spectrum.weights[0] == 1)
    return {{"energy_MeV", spectrum.edges[0]}};
  return {{"spectrum", spectrum_json(spectrum)}};
}

}  // namespace voxgray
