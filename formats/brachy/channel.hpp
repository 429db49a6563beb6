#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/vec3.hpp"
#include "formats/dicom/dicom_file.hpp"

/// Where, how long and which way a source lies in a brachytherapy plan's channel (DICOM PS3.3, C.8.8.15.6 to
/// C.8.8.15.14). All functions throw InputError.
namespace voxgray {

namespace dicom {
inline constexpr DicomTag kBrachyControlPoints{0x300A, 0x02D0, "BrachyControlPointSequence"};
}

/// A dwell, or a seed.
struct ChannelStop {
  static constexpr std::size_t kMaxCount = 10'000;  // in a plan

  Vec3d position;
  std::optional<Vec3d> direction;  // to the tip; unset if the plan does not tell
  double seconds = 0;              // zero for a permanent seed
};

/// The points along a catheter.
using Catheter = std::vector<Vec3d>;

/// Oncentra keeps a structure set with the catheters in a private element of its plans.
std::vector<Catheter> read_private_catheters(const DicomElements& plan);

bool has_time_weights(const DicomElements& channel);

/// What the rest of the plan tells about a channel.
struct ChannelContext {
  bool is_permanent = false;
  bool has_weights = false;  // some channel has; a permanent plan without any has a seed at each place
  std::vector<Catheter> catheters;
};

/// Those without any time are left out. A source that moves while its time runs is put every millimetre.
std::vector<ChannelStop> read_stops(const DicomElements& channel, const ChannelContext& context);

}  // namespace voxgray
