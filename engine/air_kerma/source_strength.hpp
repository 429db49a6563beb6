#pragma once

#include "engine/air_kerma/small_simulation.hpp"
#include "engine/problem/sealed.hpp"

namespace voxgray {

/// What a capsule gives for each decay, in Gy cm²: the air kerma in vacuum times the square of the distance,
/// far out on its transverse axis. Its air-kerma strength is that times its activity. Zero if nothing gets
/// out.
///
/// It is the mean over a cone of 7.6° about that axis, which is what NIST's wide-angle free-air chamber sees,
/// and so what a seed's certificate stands for. It matters for a seed whose coated ends are hidden exactly
/// side on. Photons below 5 keV are left out, and below 10 keV for a source with a mean energy above 50 keV.
///
/// The result is kept for the next call with an equal capsule.
Estimate air_kerma_per_decay(const Capsule& capsule);

}  // namespace voxgray
