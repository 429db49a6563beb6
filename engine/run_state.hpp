#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "tally/dose_tally.hpp"
#include "tally/packing.hpp"

namespace voxgray {

/// Consecutive histories of one seed.
struct Stream {
  std::uint64_t seed = 0;
  std::uint64_t first = 0;
  std::uint64_t count = 0;

  [[nodiscard]] bool overlaps(const Stream& other) const {
    return seed == other.seed && first < other.first + other.count && other.first < first + count;
  }
  auto operator<=>(const Stream&) const = default;
};

inline constexpr std::size_t kMaxStreams = 100'000;

/// All that a run needs to go on, or to be added to another.
struct RunState {
  std::uint64_t problem = 0, transport = 0;  // fingerprints
  std::vector<Stream> streams;               // the histories in the tally; several only after a merge
  std::string backend;                       // that ran them: "cuda", "cpu" or "mixed"
  double seconds = 0;                        // of transport
  float units_per_mev = 0;                   // of the tally
  DoseTally tally;
  /// Stands for the tally's voxels in a state that is kept only to be saved; see Simulator::pack.
  PackedSums packed;
  /// The fingerprint of an uncertainty target, and the count of histories at which it is tested next.
  std::uint64_t target = 0, next_test = 0;

  void add_backend(const std::string& name) { backend = backend.empty() || backend == name ? name : "mixed"; }
};

}  // namespace voxgray
