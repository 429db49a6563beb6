#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tally/fixed_point.hpp"

/// The form in which checkpoints store a tally: sums without their leading zeros. An entry is a byte with the
/// lengths of its sum (low four bits) and of its squares, then those two, least byte first. A zero byte and a
/// byte n stand for n + 1 empty entries.
namespace voxgray {

/// A tally is packed in blocks of this many entries, so that threads can share the work.
inline constexpr std::size_t kPackedBlock = 1 << 16;

inline std::size_t block_count(std::size_t entries) {
  return (entries + kPackedBlock - 1) / kPackedBlock;
}

template <class Sums>
std::span<Sums> block_of(std::span<Sums> sums, std::size_t block) {
  sums = sums.subspan(block * kPackedBlock);
  return sums.first(std::min(sums.size(), kPackedBlock));
}

/// All the entries of a tally.
struct PackedSums {
  std::size_t entries = 0;
  std::vector<std::string> blocks;

  static PackedSums of(std::span<const VoxelSums> sums);
};

/// Replaces `bytes`. No run reaches 2¹²⁰, which is the most that fits.
void pack_sums(std::span<const VoxelSums> sums, std::string& bytes);

/// False unless the bytes hold exactly as many entries as `sums`.
[[nodiscard]] bool add_packed_sums(std::string_view bytes, std::span<VoxelSums> sums);

}  // namespace voxgray
