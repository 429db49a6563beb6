#include "physics/photon_tables.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <ranges>

#include "core/large_arrays.hpp"
#include "core/parallel.hpp"
#include "physics/composition.hpp"
#include "physics/photon_distributions.hpp"

namespace voxgray {
namespace {

std::size_t angle_table(std::size_t material, PhotonProcess process, std::size_t node) {
  return (material * PhotonView::kTabulatedAngles + static_cast<std::size_t>(process)) * AngleGrid::kNodes +
         node;
}

/// A shell's cross section at a node of PhotonGrid. At the last node below the edge, it is the power law that
/// leads up to the edge's value; see kBelowEdge.
double continued_cross_section(const InnerShell& shell, int node) {
  const double energy = PhotonGrid::energy(node);
  const double edge = shell.binding_energy;
  if (energy >= edge || PhotonGrid::energy(node + 1) < edge) return shell.photoelectric(energy);
  const double mirrored = edge * edge / energy;  // as far above the edge, in the logarithm
  return square(shell.photoelectric(edge)) / shell.photoelectric(mirrored);
}

}  // namespace

PhotonTables::PhotonTables(std::span<const Material> materials, double cutoff, double max_energy)
    : cutoff_(cutoff),
      cross_sections_(materials.size() * PhotonGrid::kNodes),
      energy_transfers_(cross_sections_.size()),
      kermas_(cross_sections_.size()),
      angles_(
          large_vector<QuantileTable>(materials.size() * PhotonView::kTabulatedAngles * AngleGrid::kNodes)),
      pair_shares_(materials.size() * CoarseGrid::kNodes) {
  for (const Material& material : materials) {
    for (const Constituent& part : material.constituents) add_shells(part);
    first_shells_.push_back(static_cast<int>(shells_.size()));
  }
  find_fluorescence();
  add_distributions(materials, max_energy);
  for_each_in_parallel(materials.size(),
                       [&](std::size_t index) { add_cross_sections(materials[index], index, max_energy); });
}

/// The nodes above the highest energy stay empty.
void PhotonTables::add_distributions(std::span<const Material> materials, double max_energy) {
  std::vector<std::optional<PhotonScattering>> scattering(materials.size());
  for_each_in_parallel(materials.size(),
                       [&](std::size_t index) { scattering[index].emplace(materials[index]); });
  // A task for each material and node, so that a phantom of one material uses all cores too.
  const std::size_t angle_nodes = AngleGrid::nodes_up_to(max_energy);
  std::vector<QuantileTable> photoelectrons(angle_nodes);  // the same in all materials
  for_each_in_parallel(angle_nodes, [&](std::size_t node) {
    photoelectrons[node] = photoelectron_quantiles(AngleGrid::energy(static_cast<int>(node)));
  });
  for_each_in_parallel(materials.size() * angle_nodes, [&](std::size_t task) {
    const std::size_t material = task / angle_nodes;
    const std::size_t node = task % angle_nodes;
    const double energy = AngleGrid::energy(static_cast<int>(node));
    angles_[angle_table(material, PhotonProcess::kCompton, node)] = scattering[material]->compton(energy);
    angles_[angle_table(material, PhotonProcess::kRayleigh, node)] = scattering[material]->rayleigh(energy);
    angles_[angle_table(material, PhotonProcess::kPhotoelectric, node)] = photoelectrons[node];
  });
  const std::size_t pair_nodes = CoarseGrid::nodes_up_to(max_energy);
  for_each_in_parallel(materials.size() * pair_nodes, [&](std::size_t task) {
    const std::size_t material = task / pair_nodes;
    const std::size_t node = task % pair_nodes;
    pair_shares_[material * CoarseGrid::kNodes + node] =
        pair_quantiles(materials[material], CoarseGrid::energy(static_cast<int>(node)));
  });
}

void PhotonTables::add_shells(const Constituent& part) {
  const std::vector<InnerShell>& inner = element(part.atomic_number).inner_shells;
  const auto followed = static_cast<int>(
      std::ranges::count_if(inner, [&](const InnerShell& shell) { return shell.binding_energy > cutoff_; }));
  const auto first = static_cast<int>(shells_.size());
  const auto vacancy = [&](int shell) { return shell >= 0 && shell < followed ? first + shell : kNoShell; };
  for (const InnerShell& shell : std::span(inner).first(followed)) {
    const auto begin = static_cast<int>(transitions_.size());
    for (const Transition& transition : shell.transitions) {
      transitions_.push_back({static_cast<float>(transition.probability),
                              static_cast<float>(transition.energy), vacancy(transition.first_vacancy),
                              vacancy(transition.second_vacancy), transition.radiative});
    }
    shells_.push_back(
        {static_cast<float>(shell.binding_energy), begin, static_cast<int>(transitions_.size())});
    for (int node = 0; node < PhotonGrid::kNodes; ++node) {
      shell_cross_sections_.push_back(
          static_cast<float>(part.mass_fraction * continued_cross_section(shell, node)));
    }
  }
}

/// A vacancy moves outwards, to a later shell, so the last comes first.
void PhotonTables::find_fluorescence() {
  const auto of = [&](int vacancy) { return vacancy == kNoShell ? 0 : shells_[vacancy].fluorescence; };
  for (Shell& shell : std::views::reverse(shells_)) {
    for (int i = shell.first_transition; i < shell.end_transition; ++i) {
      const ShellTransition& transition = transitions_[i];
      const float x_ray = transition.radiative && transition.energy >= cutoff_ ? transition.energy : 0;
      shell.fluorescence +=
          transition.probability * (x_ray + of(transition.first_vacancy) + of(transition.second_vacancy));
    }
  }
}

void PhotonTables::add_cross_sections(const Material& material, std::size_t index, double max_energy) {
  // The Compton electron's mean share comes from the tables that transport samples, so that the two agree.
  std::vector<double> compton_shares(AngleGrid::kNodes + 1);
  for (int node = 0; node < AngleGrid::nodes_up_to(max_energy); ++node) {
    const double kappa = AngleGrid::energy(node) / kElectronMass;
    compton_shares[node] = angles_[angle_table(index, PhotonProcess::kCompton, node)].mean(
        [&](double x) { return kappa * x / (1 + kappa * x); });
  }
  for (int node = 0; node < PhotonGrid::kNodes; ++node) {
    const double energy = PhotonGrid::energy(node);
    const auto sum = [&](TabulatedCurve Element::* curve) {
      return sum_by_mass(material, [&](const Element& atom) { return (atom.*curve)(energy); });
    };
    const double compton = sum(&Element::incoherent);
    const double scattering = compton + sum(&Element::coherent);
    double binding = 0;     // MeV cm²/g that go into vacancies
    double radiated = 0;    // of those, what leaves as X-rays
    double below_edge = 0;  // cm²/g of absorptions that will be undone
    for (int shell = first_shells_[index]; shell < first_shells_[index + 1]; ++shell) {
      const auto edge = static_cast<double>(shells_[shell].binding_energy);
      const auto cross_section =
          static_cast<double>(shell_cross_sections_[shell * PhotonGrid::kNodes + node]);
      binding += edge * cross_section;
      radiated += static_cast<double>(shells_[shell].fluorescence) * cross_section;
      if (energy < edge) below_edge += cross_section;
    }
    const double photoelectric = sum(&Element::photoelectric) + below_edge;
    // No interval that reaches below the threshold may make pairs.
    const bool pairs = node > 0 && PhotonGrid::energy(node - 1) > 2 * kElectronMass;
    const double total = scattering + photoelectric + (pairs ? sum(&Element::pair) : 0);
    cross_sections_[index * PhotonGrid::kNodes + node] = {
        static_cast<float>(compton), static_cast<float>(scattering),
        static_cast<float>(scattering + photoelectric), static_cast<float>(total)};

    const GridPoint coarse = AngleGrid::locate(static_cast<float>(energy));
    const double compton_share = std::lerp(compton_shares[coarse.node], compton_shares[coarse.node + 1],
                                           static_cast<double>(coarse.fraction));
    constexpr double kUnusable = 1e20;  // see PhotonView::energy_transfer
    const double transfer = energy * (compton * compton_share + photoelectric) - binding;
    energy_transfers_[index * PhotonGrid::kNodes + node] =
        static_cast<float>(below_edge > 0 ? kUnusable : transfer);

    const double to_pairs = pairs ? sum(&Element::pair) * (energy - 2 * kElectronMass) : 0;
    const double kerma = transfer + binding - radiated + to_pairs;
    kermas_[index * PhotonGrid::kNodes + node] = static_cast<float>(below_edge > 0 ? -kerma : kerma);
  }
}

}  // namespace voxgray
