#include "apps/print_prepared.hpp"

#include <fmt/format.h>

#include <utility>
#include <vector>

#include "apps/terminal.hpp"
#include "core/point_text.hpp"
#include "results/sources/sources.hpp"
#include "setup/case/names.hpp"

namespace voxgray {
namespace {

void print_ct(const ImagePhantom& asked, const CtSummary& ct) {
  const char* kind = asked.tissues ? "Labels" : asked.material ? "Densities" : "CT";
  print_row(kind, fmt::format("{}{}", asked.image.name(), asked.series ? ", series " + *asked.series : ""));
  print_row("", fmt::format("{} x {} x {} voxels of {:g} x {:g} x {:g} mm{}{}", ct.size.x, ct.size.y,
                            ct.size.z, ct.spacing.x, ct.spacing.y, ct.spacing.z,
                            ct.even ? "" : " (the median; uneven, so resampled)",
                            ct.upright ? "" : ", tilted or oblique, so resampled"));
  if (asked.tissues) {
    print_row("",
              fmt::format("{} labels from {:.0f} to {:.0f}{}; {:.6g} g", asked.tissues->fills.size(), ct.min,
                          ct.max, asked.densities ? ", with the densities of " + asked.densities->name() : "",
                          ct.mass));
    return;
  }
  print_row("", fmt::format("{:g} to {:g} {}, mean {:.6g}; {:.6g} g", ct.min, ct.max,
                            ct.calibration_name.empty() ? "g/cm3" : "HU", ct.mean, ct.mass));
  if (!ct.calibration_name.empty()) print_row("Calibration", ct.calibration_name);
}

void print_phantom(const Setup& setup) {
  const Grid& grid = setup.problem.phantom->grid;
  const std::vector<MaterialShare>& shares = setup.patient->shares;
  double mass = 0;
  for (const MaterialShare& share : shares) mass += share.mass;
  print_row("Phantom",
            fmt::format("{} x {} x {} voxels of {:g} x {:g} x {:g} mm, from {} to {} mm; {:.6g} g",
                        grid.size.x, grid.size.y, grid.size.z, grid.spacing.x, grid.spacing.y, grid.spacing.z,
                        point_text(grid.min_corner()), point_text(grid.max_corner()), mass));
  for (std::size_t i = 0; i < shares.size(); ++i) {
    const Material& material = setup.problem.materials[i];
    const auto [voxels, own_mass, lightest, densest] = shares[i];
    print_row(
        i == 0 ? "Materials" : "",
        fmt::format(
            "{}. {}: {:.4g}{} g/cm3, I = {:.4g} eV, {} voxels, {:.3g} % of the volume, {:.3g} % of the mass",
            i + 1, material.name, lightest, lightest < densest ? fmt::format(" to {:.4g}", densest) : "",
            material.mean_excitation * kElectronvoltsPerMeV, voxels,
            100 * static_cast<double>(voxels) / static_cast<double>(grid.voxel_count()),
            100 * own_mass / mass));
  }
}

void print_overrides(std::string_view label, const std::vector<OverrideCase>& overrides) {
  for (const auto& [structure, fill, where] : overrides) {
    print_row(std::exchange(label, ""),
              fmt::format("{}: {} at {:g} g/cm3", structure.text,
                          fill.material ? fill.material->text : "its materials", *fill.density));
  }
}

/// What the structures did to the phantom.
void print_edits(const Setup& setup) {
  const StructuresCase& structures = *setup.patient->resolved.structures;
  const PatientFindings& findings = setup.patient->findings;
  if (structures.clearing) {
    std::vector<std::string> kept;
    for (const Name& name : *structures.clearing->keep) kept.push_back(name.text);
    print_row("Cleared",
              fmt::format("{:.6g} g outside {}{}{}", findings.mass.cleared, structures.clearing->body.text,
                          kept.empty() ? "" : ", keeping ", fmt::join(kept, ", ")));
  }
  print_overrides("Assigned by file", findings.assigned);
  print_overrides("Overrides", structures.overrides);
  if (!findings.assigned.empty() || !structures.overrides.empty())
    print_row("", fmt::format("{:+.6g} g in all", findings.mass.overridden));
}

void print_structures(const Setup& setup) {
  const std::vector<double>& activities = setup.sources.structure_activities;
  for (std::size_t i = 0; i < setup.patient->structures->size(); ++i) {
    const Structure& structure = (*setup.patient->structures)[i];
    std::string text =
        fmt::format("{}: {:.5g} cm3, {:.5g} g", structure.name,
                    structure.volume(setup.problem.phantom->grid) / 1000, setup.patient->structure_masses[i]);
    if (!activities.empty())
      text += fmt::format(", {:.5g} {}", activities[i], name_of(kActivityUnitNames, setup.sources.unit));
    print_row(i == 0 ? "Structures" : "", text);
  }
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
  if (settings.sealed_kerma)
    methods.emplace_back("kerma by track length for sealed sources, whose electrons are not followed");
  if (settings.photon_roulette > 1)
    methods.push_back(fmt::format("one photon in {} followed", settings.photon_roulette));
  print_row("Variance reduction", methods.empty() ? "none" : fmt::to_string(fmt::join(methods, ", ")));
}

}  // namespace

void print_device(const DeviceInfo& device) {
  print_row("Back end", fmt::format("{}, {}{}", device.backend, device.name,
                                    device.remark.empty() ? "" : fmt::format(" ({})", device.remark)));
}

void print_prepared(const commands::Prepared& prepared) {
  const Setup& setup = *prepared.setup;
  print_row("Input", setup.name);
  if (const ImagePhantom* ct = setup.patient->resolved.image_phantom())
    print_ct(*ct, *setup.patient->findings.ct);
  print_phantom(setup);
  if (setup.patient->resolved.structures) print_edits(setup);
  print_structures(setup);
  print_rows(source_rows(setup.sources));
  const std::string_view medium = name_of(kDoseQuantityNames, setup.problem.dose_quantity);
  print_row("Scored", quantity_text(setup.sources, fmt::format("dose to {}", medium)));
  print_settings(prepared.settings);
  const std::string histories =
      setup.resolved.histories ? fmt::to_string(setup.problem.histories) : "not given";
  print_row("Histories", fmt::format("{}, seed {}", histories, setup.problem.seed));

  print_device(prepared.device);
  const auto [host, gpu] = prepared.memory();
  print_row("Memory", fmt::format("about {} MiB for the voxels{}", (host >> 20) + 1,
                                  gpu > 0 ? fmt::format(", and {} MiB on each GPU", (gpu >> 20) + 1) : ""));
}

}  // namespace voxgray
