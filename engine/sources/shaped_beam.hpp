#pragma once

#include <memory>

#include "engine/problem/beam.hpp"
#include "engine/sources/feeder.hpp"
#include "engine/sources/traits.hpp"

/// A beam whose field is round or off its axis, or that has a focal spot.
namespace voxgray {

/// Of a divergent beam.
FieldCone cone_of(const Beam& beam, const BeamShaping& shaping);

/// The field's area in mm², at its distance.
double field_area(const Beam& beam, const BeamShaping& shaping);

SourceTraits fed_traits(const ShapedBeam& shaped);
std::unique_ptr<Feeder> make_feeder(const ShapedBeam& shaped, const Grid& grid);

}  // namespace voxgray
