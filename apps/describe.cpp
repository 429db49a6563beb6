#include "apps/describe.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <numeric>
#include <variant>
#include <vector>

#include "io/input_names.hpp"

namespace voxgray {
namespace {

constexpr std::size_t kMaxSourcesShown = 20;

void print_phantom(const Problem& problem) {
  const Phantom& phantom = problem.phantom;
  const Grid& grid = phantom.grid;
  print_row("Phantom",
            fmt::format("{} x {} x {} voxels of {:g} x {:g} x {:g} mm, from {} to {} mm", grid.size.x,
                        grid.size.y, grid.size.z, grid.spacing.x, grid.spacing.y, grid.spacing.z,
                        point_text(grid.min_corner()), point_text(grid.max_corner())));
  std::vector<std::size_t> counts(phantom.fills.size());
  for (const std::uint16_t fill : phantom.voxels) ++counts[fill];

  int index = 0;
  for (const Material& material : problem.materials) {
    std::size_t voxels = 0;
    std::vector<double> densities;
    for (std::size_t fill = 0; fill < counts.size(); ++fill) {
      if (phantom.fills[fill].material != index) continue;
      voxels += counts[fill];
      densities.push_back(phantom.fills[fill].density);
    }
    const auto [low, high] = std::ranges::minmax(densities);
    print_row(index++ == 0 ? "Materials" : "",
              fmt::format("{}: {:g}{} g/cm3, I = {:.4g} eV, {} voxels", material.name, low,
                          low < high ? fmt::format(" to {:g}", high) : "",
                          material.mean_excitation * kElectronvoltsPerMeV, voxels));
  }
}

std::string geometry_text(const Beam& beam) {
  const std::string field = fmt::format("{:g} x {:g} mm", beam.field[0], beam.field[1]);
  const std::string path =
      fmt::format("from {} mm along {}", point_text(beam.position), point_text(normalized(beam.direction)));
  return beam.field_distance
             ? fmt::format("divergent beam {}, {} at {:g} mm", path, field, *beam.field_distance)
             : fmt::format("parallel beam {}, {}", path, field);
}

std::string geometry_text(const BoxEmitter& box) {
  return fmt::format("isotropic in the box from {} to {} mm", point_text(box.min), point_text(box.max));
}

std::string geometry_text(const PointEmitter& point) {
  return fmt::format("isotropic from {} mm", point_text(point.position));
}

std::string energy_text(const Spectrum& spectrum) {
  const auto& [edges, weights] = spectrum;
  if (edges.front() == edges.back()) return fmt::format("{:g} MeV", edges.front());
  double moment = 0;
  for (std::size_t bin = 0; bin < weights.size(); ++bin)
    moment += weights[bin] * (edges[bin] + edges[bin + 1]) / 2;
  return fmt::format("{:g} to {:g} MeV (mean {:.4g})", edges.front(), edges.back(),
                     moment / std::reduce(weights.begin(), weights.end()));
}

void print_sources(const std::vector<Source>& sources) {
  double total = 0;
  for (const Source& source : sources) total += source.weight;
  for (std::size_t i = 0; i < std::min(sources.size(), kMaxSourcesShown); ++i) {
    const Source& source = sources[i];
    print_row(i == 0 ? "Sources" : "",
              fmt::format("{}{}s of {}, {}",
                          sources.size() > 1 ? fmt::format("{:.3g} %: ", 100 * source.weight / total) : "",
                          name_of(kParticleNames, source.particle), energy_text(source.spectrum),
                          std::visit([](const auto& shape) { return geometry_text(shape); }, source.shape)));
  }
  if (sources.size() > kMaxSourcesShown)
    print_row("", fmt::format("and {} more", sources.size() - kMaxSourcesShown));
}

void print_settings(const TransportSettings& settings) {
  print_row("Cutoffs",
            fmt::format("electrons {:.3g} MeV ({:.3g} at interfaces, {:.3g} in gas), photons {:.3g} MeV",
                        settings.electron_cutoff, settings.interface_electron_cutoff,
                        settings.gas_electron_cutoff, settings.photon_cutoff));
  print_row("Steps",
            fmt::format("at most {:.3g} transport mean free paths and {:.3g} g/cm2; {} density effect",
                        settings.step_scattering, settings.step_mass,
                        name_of(kDensityEffectNames, settings.density_effect)));
  std::vector<std::string> methods;
  if (settings.photon_splitting > 1)
    methods.push_back(fmt::format("photons split {} times", settings.photon_splitting));
  if (settings.track_length_estimator) methods.emplace_back("track-length estimator");
  print_row("Variance reduction", methods.empty() ? "none" : fmt::to_string(fmt::join(methods, ", ")));
}

}  // namespace

void print_row(std::string_view label, std::string_view text) {
  fmt::print("{:<20}{}\n", label, text);
}

std::string point_text(Vec3d point) {
  return fmt::format("({:g}, {:g}, {:g})", point.x, point.y, point.z);
}

void print_warnings(const Input& input) {
  for (const std::string& warning : input.warnings) fmt::print(stderr, "voxgray: warning: {}\n", warning);
}

void print_plan(const Input& input, const TransportSettings& settings, const DeviceInfo& device) {
  print_row("Input", input.name);
  print_phantom(input.problem);
  print_sources(input.problem.sources);
  print_settings(settings);
  print_row("Histories", fmt::format("{}, seed {}", input.problem.histories, input.problem.seed));
  print_row("Back end", fmt::format("{}, {}{}", device.backend, device.name,
                                    device.remark.empty() ? "" : fmt::format(" ({})", device.remark)));
  std::fflush(stdout);  // a log file shows it while the run lasts
}

}  // namespace voxgray
