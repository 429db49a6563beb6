#pragma once

#include <variant>

#include "engine/sources/beam.hpp"
#include "engine/sources/box_emitter.hpp"
#include "engine/sources/phase_space_feeder.hpp"
#include "engine/sources/plan_feeder.hpp"
#include "engine/sources/scanner.hpp"
#include "engine/sources/sealed_tables.hpp"
#include "engine/sources/shaped_beam.hpp"
#include "engine/sources/voxel_emitter.hpp"

/// The kinds of source, as the engine sees them. A new kind needs
///
///   - an alternative of Source::shape, and its number in engine/fingerprint.cpp;
///   - a header, included above, with the functions of one of the two concepts below;
///   - if it is fed and the back ends are to draw its particles, an alternative of Sampler.
namespace voxgray {

/// Its particles have the Source's spectrum or nuclide, and transport draws them from an Emitter.
template <class Kind>
concept SampledKind = requires(const Kind& kind, const Grid& grid) {
  make_emitter(kind, grid);
  reach_of(kind, grid);
  cell_width(kind);
};

/// It brings its own particles through a Feeder.
template <class Kind>
concept FedKind = requires(const Kind& kind, const Grid& grid) {
  make_feeder(kind, grid);
  fed_traits(kind);
};

/// Calls one of the three functions with the source's kind.
template <class OnSampled, class OnFed, class OnSealed>
auto visit_kind(const Source& source, OnSampled on_sampled, OnFed on_fed, OnSealed on_sealed) {
  const auto call = [&]<class Kind>(const Kind& kind) {
    if constexpr (SampledKind<Kind>) {
      return on_sampled(kind);
    } else if constexpr (FedKind<Kind>) {
      return on_fed(kind);
    } else {
      return on_sealed(kind);
    }
  };
  return std::visit(call, source.shape);
}

}  // namespace voxgray
