#include "tally/packing.hpp"

#include <bit>
#include <cstring>

#include "core/errors.hpp"
#include "core/parallel.hpp"

namespace voxgray {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::size_t kLongestRun = 256;  // of empty entries: its length less one fills a byte

unsigned length_of(WideSum sum) {
  const unsigned bits = sum.high != 0 ? 64 + std::bit_width(sum.high) : std::bit_width(sum.low);
  return (bits + 7) / 8;
}

/// Enough for the entries even if a run of empty ones stands before each, and for what `put` writes beyond
/// the last.
std::size_t room_for(std::span<const VoxelSums> sums) {
  std::size_t bytes = 2 * (sums.size() / kLongestRun + 1) + sizeof(WideSum);
  for (const VoxelSums& entry : sums) {
    if (entry != VoxelSums{}) bytes += 3 + length_of(entry.sum) + length_of(entry.squares);
  }
  return bytes;
}

/// Writes all sixteen bytes, and returns how many of them count.
unsigned put(WideSum sum, char* place) {
  std::memcpy(place, &sum, sizeof(sum));
  const unsigned length = length_of(sum);
  if (length == sizeof(sum)) throw RunFault("the tally has overflowed");
  return length;
}

WideSum take(std::string_view& bytes, std::size_t length) {
  WideSum sum;
  std::memcpy(static_cast<void*>(&sum), bytes.data(), length);
  bytes.remove_prefix(length);
  return sum;
}

}  // namespace

PackedSums PackedSums::of(std::span<const VoxelSums> sums) {
  PackedSums packed{sums.size(), std::vector<std::string>(block_count(sums.size()))};
  for_each_in_parallel(packed.blocks.size(),
                       [&](std::size_t block) { pack_sums(block_of(sums, block), packed.blocks[block]); });
  return packed;
}

void pack_sums(std::span<const VoxelSums> sums, std::string& bytes) {
  bytes.resize(room_for(sums));
  char* end = bytes.data();
  for (std::size_t i = 0; i < sums.size();) {
    std::size_t empty = 0;
    while (empty < kLongestRun && i + empty < sums.size() && sums[i + empty] == VoxelSums{}) ++empty;
    if (empty > 0) {
      *end++ = 0;
      *end++ = static_cast<char>(empty - 1);
      i += empty;
    } else {
      const unsigned sum = put(sums[i].sum, end + 1);
      const unsigned squares = put(sums[i].squares, end + 1 + sum);
      *end = static_cast<char>(sum | (squares << 4));
      end += 1 + sum + squares;
      ++i;
    }
  }
  bytes.resize(end - bytes.data());
}

bool add_packed_sums(std::string_view bytes, std::span<VoxelSums> sums) {
  std::size_t i = 0;
  while (i < sums.size() && !bytes.empty()) {
    const std::size_t lengths = take(bytes, 1).low;
    const std::size_t sum_length = lengths % 16;
    const std::size_t squares_length = lengths / 16;
    if (bytes.empty() || bytes.size() < sum_length + squares_length) return false;
    if (lengths == 0) {
      i += take(bytes, 1).low;
    } else {
      sums[i].sum += take(bytes, sum_length);
      sums[i].squares += take(bytes, squares_length);
    }
    ++i;
  }
  return i == sums.size() && bytes.empty();
}

}  // namespace voxgray
