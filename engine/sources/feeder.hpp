#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <variant>
#include <vector>

#include "engine/problem/history_range.hpp"
#include "engine/problem/phase_space.hpp"
#include "engine/sources/beamlet_view.hpp"
#include "engine/sources/plan_view.hpp"
#include "engine/sources/scanner_view.hpp"
#include "engine/sources/shaped_beam_view.hpp"
#include "engine/sources/source_view.hpp"

/// How the particles of a *fed* source reach transport. Such a source is too intricate to be sampled in the
/// transport kernel, whose registers and instruction cache are full, so its particles are made beforehand and
/// transport only stacks them.
///
/// Mixtures. History n picks its source at random, by the first word of its own random stream, from one alias
/// table that holds all the sources by their weights. The histories are therefore independent and identically
/// distributed, as the formula for the uncertainty assumes, and the pick depends on nothing but the seed and
/// n. A range of histories is gone through once for all the sampled sources, once for all the sealed
/// ones and once for each fed one. In each pass, the histories that picked another source are empty.
namespace voxgray {

/// The histories that pick one source.
struct Share {
  const SourceBin* bins;
  TableRange first_draw;  // as in SourceView
  std::uint32_t source;   // its place among the problem's
  RandomKey key;

  /// All histories.
  static Share whole(const RandomKey& key) { return {nullptr, {0, 1}, 0, key}; }

  /// A fed source has one bin, so any other bin is another source's.
  [[nodiscard]] HOST_DEVICE bool is_whole() const { return first_draw.count == 1; }

  [[nodiscard]] HOST_DEVICE bool has(std::uint64_t history) const {
    if (is_whole()) return true;
    HistoryStream stream{history};
    return draw_bin(bins, first_draw, stream.next(key).a)->emitter == source;
  }
};

/// The fed sources that a back end draws for itself, on its own processor. Each is a view with
///
///   HOST_DEVICE Particle sample(std::uint64_t history, const RandomKey&) const;
///
/// A particle without energy stands for none.
using Sampler = std::variant<PlanView, BeamletOfBeam, BeamletOfHead, ShapedBeamView, ScannerView>;

/// What a back end offers the sources. Each `take_` returns when its histories have been transported.
class Intake {
 public:
  /// Histories that transport samples from the SourceView.
  virtual void take_sampled(HistoryRange range) = 0;

  /// Histories that pick a sealed source go through the transport of those. The others are empty.
  virtual void take_sealed(HistoryRange range) = 0;

  /// Each history of the share begins with the particle that the sampler draws for it.
  virtual void take_drawn(HistoryRange range, const Share& share, const Sampler& sampler) = 0;

  /// Each group of particles is a history, in which each particle starts `uses` times. They have the random
  /// streams from `first_stream` on, which no other history of the run may have.
  virtual void take_listed(const ParticleGroups& groups, std::uint64_t first_stream, std::uint32_t uses) = 0;

  /// Where the back end's processor can read a table, which must not change while its Model is loaded.
  template <class T>
  const T* place(const std::vector<T>& table) {
    return static_cast<const T*>(place_bytes(std::as_bytes(std::span(table))));
  }

 protected:
  ~Intake() = default;

 private:
  virtual const void* place_bytes(std::span<const std::byte> table) { return table.data(); }
};

/// A fed source, made ready for one grid. Several threads may use it at once.
class Feeder {
 public:
  virtual ~Feeder() = default;

  /// Gives the intake the particles of those histories of the range that are in the share. What a history
  /// gets must not depend on the range.
  virtual void feed(HistoryRange range, const Share& share, Intake& intake) const = 0;

  /// The room that a history's first particles need on the stack, beyond the usual.
  [[nodiscard]] virtual std::uint32_t extra_stack() const { return 0; }
};

}  // namespace voxgray
