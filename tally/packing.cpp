#include "tally/packing.hpp"

#include <bit>
#include <cstring>

#include "core/errors.hpp"

namespace voxgray {
namespace {

static_assert(std::endian::native == std::endian::little);

/// Writes all sixteen bytes, and returns how many of them count.
unsigned put(WideSum sum, char* place) {
  std::memcpy(place, &sum, sizeof(sum));
  const unsigned length = (sum.high != 0 ? 71 + std::bit_width(sum.high) : 7 + std::bit_width(sum.low)) / 8;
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

void pack_sums(std::span<const VoxelSums> sums, std::string& bytes) {
  bytes.resize(sums.size() * (1 + sizeof(VoxelSums)));
  char* end = bytes.data();
  for (std::size_t i = 0; i < sums.size();) {
    std::size_t empty = 0;
    while (empty < 256 && i + empty < sums.size() && sums[i + empty] == VoxelSums{}) ++empty;
    if (empty > 0) {
      *end++ = 0;
      *end++ = static_cast<char>(empty - 1);
      i += empty;
    } else {
      const unsigned sum = put(sums[i].sum, end + 1);
      const unsigned squares = put(sums[i].squares, end + 1 + sum);
      *end = static_cast<char>(sum | squares << 4);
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
    if (bytes.empty() || bytes.size() < lengths % 16 + lengths / 16) return false;
    if (lengths == 0) {
      i += take(bytes, 1).low;
    } else {
      sums[i].sum += take(bytes, lengths % 16);
      sums[i].squares += take(bytes, lengths / 16);
    }
    ++i;
  }
  return i == sums.size() && bytes.empty();
}

}  // namespace voxgray
