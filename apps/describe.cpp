#include "apps/describe.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <numeric>
#include <utility>
#include <variant>
#include <vector>

#include "geometry/matter.hpp"
#include "io/input_names.hpp"
#include "io/run_record.hpp"

namespace voxgray {
namespace {

constexpr std::size_t kMaxSourcesShown = 20;

void print_ct(const CtRecipe& recipe, const CtSummary& ct) {
  print_row("CT",
            fmt::format("{}{}", recipe.path.string(), recipe.series ? ", series " + *recipe.series : ""));
  print_row("", fmt::format("{} x {} x {} voxels of {:g} x {:g} x {:g} mm{}{}", ct.size.x, ct.size.y,
                            ct.size.z, ct.spacing.x, ct.spacing.y, ct.spacing.z,
                            ct.even ? "" : " (the median; uneven, so resampled)",
                            ct.upright ? "" : ", tilted or oblique, so resampled"));
  print_row("", fmt::format("{:g} to {:g} {}, mean {:.6g}; {:.6g} g", ct.min, ct.max,
                            recipe.calibration ? "HU" : "g/cm3", ct.mean, ct.mass));
  if (recipe.calibration) print_row("Calibration", recipe.calibration_name);
}

void print_phantom(const Input& input) {
  const Grid& grid = input.problem.phantom.grid;
  const std::vector<MaterialShare> shares = material_shares(input.problem.phantom);
  double mass = 0;
  for (const MaterialShare& share : shares) mass += share.mass;
  print_row("Phantom",
            fmt::format("{} x {} x {} voxels of {:g} x {:g} x {:g} mm, from {} to {} mm; {:.6g} g",
                        grid.size.x, grid.size.y, grid.size.z, grid.spacing.x, grid.spacing.y, grid.spacing.z,
                        point_text(grid.min_corner()), point_text(grid.max_corner()), mass));
  for (std::size_t i = 0; i < shares.size(); ++i) {
    const Material& material = input.problem.materials[i];
    const auto [voxels, part, low, high] = shares[i];
    print_row(
        i == 0 ? "Materials" : "",
        fmt::format(
            "{}. {}: {:.4g}{} g/cm3, I = {:.4g} eV, {} voxels, {:.3g} % of the volume, {:.3g} % of the mass",
            i + 1, material.name, low, low < high ? fmt::format(" to {:.4g}", high) : "",
            material.mean_excitation * kElectronvoltsPerMeV, voxels,
            100 * static_cast<double>(voxels) / static_cast<double>(grid.voxel_count()), 100 * part / mass));
  }
}

void print_structures(const Input& input) {
  const StructureRecipe& recipe = *input.structures;
  if (recipe.body) {
    print_row("Cleared", fmt::format("{:.6g} g outside {}{}{}", input.mass.cleared, *recipe.body,
                                     recipe.kept.empty() ? "" : ", keeping ", fmt::join(recipe.kept, ", ")));
  }
  std::string_view label = "Overrides";
  for (const auto& [structure, fill] : recipe.overrides) {
    const std::string material = fill.material < 0
                                     ? "its materials"
                                     : input.recipe.materials[static_cast<std::size_t>(fill.material)].name;
    print_row(std::exchange(label, ""),
              fmt::format("{}: {} at {:g} g/cm3", structure, material, fill.density));
  }
  if (!recipe.overrides.empty()) print_row("", fmt::format("{:+.6g} g in all", input.mass.overridden));
  label = "Structures";
  for (const Structure& structure : input.problem.structures) {
    print_row(std::exchange(label, ""), fmt::format("{}: {:.5g} cm3", structure.name,
                                                    structure.volume(input.problem.phantom.grid) / 1000));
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

std::string geometry_text(const VoxelEmitter& image) {
  const Index3 size = image.grid.size;
  return fmt::format("isotropic in an image of {} x {} x {} voxels", size.x, size.y, size.z);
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
  if (input.ct) print_ct(*input.recipe.ct, *input.ct);
  print_phantom(input);
  if (input.structures) print_structures(input);
  print_sources(input.problem.sources);
  print_row("Scored", fmt::format("{} in {}{}", dose_quantity_text(input), dose_unit(input),
                                  input.source_particles
                                      ? fmt::format(", for {:g} source particles", *input.source_particles)
                                      : ""));
  print_settings(settings);
  print_row("Histories", fmt::format("{}, seed {}", input.problem.histories, input.problem.seed));
  print_row("Back end", fmt::format("{}, {}{}", device.backend, device.name,
                                    device.remark.empty() ? "" : fmt::format(" ({})", device.remark)));
  std::fflush(stdout);  // a log file shows it while the run lasts
}

}  // namespace voxgray
