#pragma once

#include "core/direction.hpp"
#include "engine/transport/charged_flight.hpp"
#include "engine/transport/history.hpp"
#include "engine/transport/splitting.hpp"
#include "engine/transport/track_length.hpp"
#include "physics/annihilation.hpp"
#include "physics/ionisation.hpp"
#include "physics/relaxation.hpp"

/// The events that few lanes need at a time: hard collisions, annihilation, pair production, and absorption
/// in a shell that relaxes. Unlike flights, they may loop and draw any number of random words. The cross
/// sections are in physics/; here their products get directions and go on the stack.
namespace voxgray {

/// The place of a rare event. Secondaries are stacked, or left here if they would not get away.
template <class Sink>
struct Vertex {
  const TransportView& view;
  Sink& sink;
  Vec3 position;
  VoxelType type;
  float weight;
  float photon_weight;  // after Russian roulette, whose outcome the photons of one vertex share
  float local = 0;      // energy left here, not yet weighted

  /// A positron is always followed, for the sake of its annihilation.
  HOST_DEVICE void emit(ParticleKind kind, float energy, Vec3 direction) {
    const bool stays = !has_charge(kind)
                           ? energy < view.photons.cutoff
                           : is_electron(kind) && view.stays(type, offset_in_voxel(position), energy);
    const float followed_weight = has_charge(kind) ? weight : photon_weight;
    if (stays) {
      local += energy;
    } else if (followed_weight > 0) {
      sink.push({position, direction, energy, followed_weight, kind});
    }
  }
};

struct Product {
  ParticleKind kind = ParticleKind::kPhoton;
  float energy = 0;
  float one_minus_cos = 0;  // against the incoming direction
};

/// What leaves an event, on opposite sides of the incoming direction.
struct TwoProducts {
  Product first, second;
  bool first_goes_on;  // as the incoming particle
};

/// Bremsstrahlung, a Møller or Bhabha collision, or annihilation in flight. Bremsstrahlung does not deflect
/// the particle that emits it.
template <class Rng>
HOST_DEVICE TwoProducts hard_collision(const ChargedView& tables, const VoxelType& type, ParticleKind kind,
                                       float energy, Rng& rng) {
  const HardProcess process = tables.sample_hard_process(type.medium, kind, energy, uniform(rng()));
  if (process == HardProcess::kBremsstrahlung && energy > tables.photon_threshold) {
    const float photon = tables.sample_bremsstrahlung_energy(type.material, energy, rng);
    return {{kind, energy - photon},
            {ParticleKind::kPhoton, photon, sample_forward_cone(energy, uniform(rng()))},
            true};
  }
  if (process == HardProcess::kCollision &&
      energy * max_collision_share<float>(kind) > type.electron_cutoff) {
    const float given = sample_collision_loss(kind, energy, type.electron_cutoff, rng);
    const float kept = energy - given;
    return {{kind, kept, collision_deflection(kept, given)},
            {ParticleKind::kElectron, given, collision_deflection(given, kept)},
            true};
  }
  if (process == HardProcess::kAnnihilation) {
    const float first = sample_annihilation_energy(energy, rng);
    const float second = energy + 2 * kElectronMassF - first;
    return {{ParticleKind::kPhoton, first, annihilation_deflection(energy, first)},
            {ParticleKind::kPhoton, second, annihilation_deflection(energy, second)},
            false};
  }
  return {{kind, energy}, {}, true};  // interpolation chose a process just below its threshold
}

/// Two photons of mc², back to back and isotropic. The momentum of the atomic electron is neglected.
HOST_DEVICE TwoProducts annihilation_at_rest(float u) {
  return {{ParticleKind::kPhoton, kElectronMassF, 2 * u},
          {ParticleKind::kPhoton, kElectronMassF, 2 - 2 * u},
          false};
}

/// An electron and a positron share the photon's energy less 2mc². Triplet production is treated alike: the
/// recoiling electron is neglected. The positron gets enough energy to be followed to its annihilation.
template <class Rng>
HOST_DEVICE TwoProducts pair_production(const PhotonView& tables, int material, float energy, Rng& rng) {
  const float shared = energy - 2 * kElectronMassF;
  const float positron = larger(shared - tables.sample_pair_energy(material, energy, rng), kMinEnergyF);
  const float electron = larger(shared - positron, 0.0f);
  const std::uint32_t electron_word = rng();
  return {{ParticleKind::kElectron, electron, sample_forward_cone(electron, uniform(electron_word))},
          {ParticleKind::kPositron, positron, sample_forward_cone(positron, uniform(rng()))},
          false};
}

/// Photoelectric absorption in a material with shells that relax. The photoelectron gets the photon's energy
/// less the shell's binding energy, or all of it if the shell is not one of those. It is left out if the
/// track-length estimator has scored it already. Returns whether the photon goes on; see kBelowEdge.
template <class Sink, class Rng>
HOST_DEVICE bool absorb_in_shell(const History& photon, Vertex<Sink>& vertex, bool electron_is_scored,
                                 Rng& rng) {
  const PhotonView& tables = vertex.view.photons;
  const int shell = tables.sample_shell(vertex.type.material, photon.energy, uniform(rng()));
  if (shell == kBelowEdge) return true;
  if (!electron_is_scored) {
    const float energy = photon.energy - (shell == kNoShell ? 0.0f : tables.shells[shell].binding_energy);
    const std::uint32_t word = rng();
    const float one_minus_cos = tables.sample_angle(vertex.type.material, PhotonProcess::kPhotoelectric,
                                                    larger(energy, kMinEnergyF), word, rng());
    vertex.emit(ParticleKind::kElectron, energy,
                deflected(photon.direction, one_minus_cos, uniform_high(word)));
  }
  if (shell == kNoShell) return false;
  const float rest = relax(tables, shell, rng, [&](ParticleKind kind, float energy) {
    const float polar = uniform(rng());
    vertex.emit(kind, energy, isotropic_direction(polar, uniform(rng())));
  });
  vertex.local += rest;
  return false;
}

/// For all rare events but absorption in a shell. Returns whether the incoming particle goes on.
template <class Sink, class Rng>
HOST_DEVICE bool make_two_products(History& history, Vertex<Sink>& vertex, Rng& rng) {
  const std::uint32_t word = rng();
  TwoProducts products = annihilation_at_rest(uniform_low(word));
  if (history.next == Event::kHardCollision) {
    products = hard_collision(vertex.view.charged, vertex.type, history.kind, history.energy, rng);
  } else if (history.next == Event::kPairProduction) {
    products = pair_production(vertex.view.photons, vertex.type.material, history.energy, rng);
  }
  // A loop, so that the kernel holds one copy of its body. The first product comes last, because it may
  // overwrite the incoming direction.
  Product product = products.second;
  float turn = uniform_high(word);
  VOXGRAY_KEEP_LOOP
  for (int left = 2; left > 0; --left) {
    const Vec3 direction = deflected(history.direction, product.one_minus_cos, turn);
    if (left == 1 && products.first_goes_on) {
      history.direction = direction;
      history.energy = product.energy;
    } else {
      vertex.emit(product.kind, product.energy, direction);
    }
    product = products.first;
    turn = opposite_turn(turn);
  }
  return products.first_goes_on;
}

/// Carries out the rare event that `history.next` names, at the place where the last flight ended.
template <class Sink>
HOST_DEVICE Score rare_event(const TransportView& view, History& history, RandomBlock words, Sink& sink) {
  RandomWords rng(history.stream, view.key.seed(), words);
  const bool photon = !has_charge(history.kind);
  VOXGRAY_ASSERT(photon ==
                 (history.next == Event::kPairProduction || history.next == Event::kShellAbsorption));
  const Vec3 position = photon ? history.position : view.grid.position_in(history.voxel, history.offset);
  const std::uint32_t voxel = view.grid.voxel_at(position);
  const std::uint32_t type_number = view.type_number(voxel);
  const float split = photon ? splitting_factor(view, history) : 1.0f;
  const float weight = history.weight / split;
  Vertex<Sink> vertex{
      view, sink, position, view.type(type_number), weight, weight_after_roulette(view, weight, rng)};
  bool goes_on = false;
  if (history.next == Event::kShellAbsorption) [[unlikely]] {
    const bool scored =
        scores_kerma(view.estimator) &&
        TrackLength(view, history, view.majorant_at(position, PhotonGrid::locate(history.energy)),
                    view.estimator)
            .covers(type_number, vertex.type);
    goes_on = absorb_in_shell(history, vertex, scored, rng);
  } else {
    goes_on = make_two_products(history, vertex, rng);
  }

  if (photon) {
    history.deposit = vertex.local / split;  // borrowed, so that one call below scores for both kinds
    // A split photon is not changed where it makes secondaries.
    history.next = (goes_on | (split > 1)) ? Event::kPhotonFlight : Event::kParticleEnd;
  } else {
    history.deposit += vertex.local;
    history.next = goes_on ? Event::kChargedFlight : Event::kParticleEnd;
    if (goes_on && !(history.energy >= kMinEnergyF)) come_to_rest(history);
  }
  if (history.next == Event::kChargedFlight) return {};
  Score left = take_deposit(history, voxel, vertex.type, uniform_spare(rng()));
  // What stays at the vertex is left by electrons that slow down from that energy to rest.
  left.electron_energy = larger(photon ? 0.0f : history.energy, 0.5f * vertex.local);
  return left;
}

}  // namespace voxgray
