#pragma once

#include "core/direction.hpp"
#include "engine/transport/charged_flight.hpp"
#include "engine/transport/history.hpp"
#include "engine/transport/photon_flight.hpp"
#include "physics/annihilation.hpp"
#include "physics/ionisation.hpp"
#include "physics/relaxation.hpp"

/// The events that few lanes need at a time: they may loop, and draw any number of random words.
namespace voxgray {

/// The place of a rare event. Secondaries are stacked, or left here if they would not get away.
template <class Sink>
struct Vertex {
  const TransportView& view;
  Sink& sink;
  Vec3 position;
  VoxelType type;
  float weight;
  float local = 0;  // energy left here, not yet weighted

  HOST_DEVICE void emit(ParticleKind kind, float energy, Vec3 direction) {
    const bool stays =
        kind == ParticleKind::kPhoton
            ? energy < view.photons.cutoff
            : kind == ParticleKind::kElectron && view.stays(type, position - floored(position), energy);
    if (stays) {
      local += energy;
    } else {
      sink.push({position, direction, energy, weight, kind});
    }
  }
};

template <class Rng>
HOST_DEVICE Vec3 sample_isotropic(Rng& rng) {
  const float polar = uniform(rng());
  return isotropic_direction(polar, uniform(rng()));
}

template <class Sink, class Rng>
HOST_DEVICE void hard_collision(History& particle, Vertex<Sink>& vertex, Rng& rng) {
  const ChargedView& tables = vertex.view.charged;
  const float energy = particle.energy;
  const Vec3 direction = particle.direction;
  const HardProcess process =
      tables.sample_hard_process(vertex.type.medium, particle.kind, energy, uniform(rng()));
  const float turn = uniform(rng());
  particle.next = Event::kChargedFlight;
  // Interpolation can choose a process just below its threshold; nothing happens then.
  if (process == HardProcess::kBremsstrahlung && energy > tables.photon_threshold) {
    const float photon = tables.sample_bremsstrahlung_energy(vertex.type.material, energy, rng);
    vertex.emit(ParticleKind::kPhoton, photon,
                deflected(direction, sample_forward_cone(energy, uniform(rng())), turn));
    particle.energy -= photon;
  } else if (process == HardProcess::kCollision &&
             energy * max_collision_share<float>(particle.kind) > vertex.type.electron_cutoff) {
    const float given = sample_collision_loss(particle.kind, energy, vertex.type.electron_cutoff, rng);
    particle.energy -= given;
    particle.direction = deflected(direction, collision_deflection(particle.energy, given), turn);
    vertex.emit(ParticleKind::kElectron, given,
                deflected(direction, collision_deflection(given, particle.energy), opposite_turn(turn)));
  } else if (process == HardProcess::kAnnihilation) {
    const float first = sample_annihilation_energy(energy, rng);
    const float second = energy + 2 * kElectronMassF - first;
    vertex.emit(ParticleKind::kPhoton, first,
                deflected(direction, annihilation_deflection(energy, first), turn));
    vertex.emit(ParticleKind::kPhoton, second,
                deflected(direction, annihilation_deflection(energy, second), opposite_turn(turn)));
    particle.next = Event::kParticleEnd;
  }
}

template <class Sink, class Rng>
HOST_DEVICE void annihilate_at_rest(Vertex<Sink>& vertex, Rng& rng) {
  const Vec3 direction = sample_isotropic(rng);
  vertex.emit(ParticleKind::kPhoton, kElectronMassF, direction);
  vertex.emit(ParticleKind::kPhoton, kElectronMassF, -1.0f * direction);
}

/// Triplet production is treated alike: the recoiling electron is neglected.
template <class Sink, class Rng>
HOST_DEVICE void produce_pair(const History& photon, Vertex<Sink>& vertex, Rng& rng) {
  const float electron = vertex.view.photons.sample_pair_energy(vertex.type.material, photon.energy, rng);
  const float positron = photon.energy - 2 * kElectronMassF - electron;
  const float turn = uniform(rng());
  vertex.emit(ParticleKind::kElectron, electron,
              deflected(photon.direction, sample_forward_cone(electron, uniform(rng())), turn));
  if (positron < static_cast<float>(kMinEnergy)) {
    vertex.local += larger(positron, 0.0f);
    annihilate_at_rest(vertex, rng);
  } else {
    vertex.emit(
        ParticleKind::kPositron, positron,
        deflected(photon.direction, sample_forward_cone(positron, uniform(rng())), opposite_turn(turn)));
  }
}

/// A photoelectron from a shell that is not followed takes the binding energy with it.
template <class Sink, class Rng>
HOST_DEVICE void absorb_in_shell(const History& photon, Vertex<Sink>& vertex, bool electron_is_scored,
                                 Rng& rng) {
  const PhotonView& tables = vertex.view.photons;
  const int shell = tables.sample_shell(vertex.type.material, photon.energy, uniform(rng()));
  if (!electron_is_scored) {
    const float energy = photon.energy - (shell == kNoShell ? 0.0f : tables.shells[shell].binding_energy);
    const std::uint32_t word = rng();
    const float one_minus_cos =
        tables.sample_angle(vertex.type.material, PhotonProcess::kPhotoelectric,
                            larger(energy, static_cast<float>(kMinEnergy)), word, rng());
    vertex.emit(ParticleKind::kElectron, energy,
                deflected(photon.direction, one_minus_cos, uniform_high(word)));
  }
  if (shell == kNoShell) return;
  const float rest = relax(tables, shell, rng, [&](ParticleKind kind, float energy) {
    vertex.emit(kind, energy, sample_isotropic(rng));
  });
  vertex.local += rest;
}

template <class Sink>
HOST_DEVICE void rare_event(const TransportView& view, History& history, Sink& sink) {
  RandomWords rng(history.stream, view.seed);
  if (history.kind == ParticleKind::kPhoton) {
    const std::uint32_t voxel = view.grid.voxel_at(history.position);
    const std::uint32_t number = view.type_number(voxel);
    const float split = splitting(view, history);
    Vertex<Sink> vertex{view, sink, history.position, view.type(number), history.weight / split};
    if (history.next == Event::kPairProduction) {
      produce_pair(history, vertex, rng);
    } else {
      const bool scored = view.track_length &&
                          scored_by_track_length(view, number, vertex.type, history.position, history.energy);
      absorb_in_shell(history, vertex, scored, rng);
    }
    if (vertex.local != 0) sink.deposit(voxel, vertex.weight * vertex.local);
    history.next = changes_photon(split, rng()) ? Event::kParticleEnd : Event::kPhotonFlight;
    return;
  }
  Vertex<Sink> vertex{view, sink, view.grid.position_in(history.voxel, history.position),
                      view.type(history.type_number), history.weight};
  if (history.next == Event::kHardCollision) {
    hard_collision(history, vertex, rng);
  } else {
    annihilate_at_rest(vertex, rng);
    history.next = Event::kParticleEnd;
  }
  history.deposit += vertex.local;
  if (history.next == Event::kChargedFlight && !(history.energy >= static_cast<float>(kMinEnergy))) {
    come_to_rest(history);
  }
  if (history.next != Event::kChargedFlight) score_deposit(history, sink);
}

}  // namespace voxgray
