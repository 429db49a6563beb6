#include "engine/backend/passes.hpp"

#include <algorithm>
#include <span>

#include "core/large_arrays.hpp"

namespace voxgray {

std::uint64_t Passes::capacity() const {
  return std::ranges::min_element(passes_, {}, &Workers::capacity)->capacity();
}

void Passes::run(HistoryRange range) {
  for (Workers& workers : passes_) workers.run(range);
}

void Passes::hand_over(DoseTally& total) {
  if (passes_.size() == 1) return passes_.front().hand_over(total);
  for (std::size_t pass = 0; pass < passes_.size(); ++pass) {
    DoseTally own;
    passes_[pass].hand_over(own);
    const std::size_t entries = own.voxels.size();
    if (total.voxels.empty()) total.voxels = large_vector<VoxelSums>(passes_.size() * entries);
    add_sums(std::span(total.voxels).subspan(pass * entries), own.voxels);
    if (pass > 0) own.histories = 0;  // they are those of the first pass
    total.add_totals(own);
  }
}

std::optional<std::vector<TallyEntry>> Passes::high_doses(const HighDose& wanted) {
  if (passes_.size() > 1) return std::nullopt;
  return passes_.front().high_doses(wanted);
}

std::optional<std::vector<VoxelSums>> Passes::channels() {
  if (passes_.size() > 1) return std::nullopt;
  return passes_.front().channels();
}

std::size_t Passes::bytes_held() const {
  std::size_t bytes = 0;
  for (const Workers& workers : passes_) bytes += workers.bytes_held();
  return bytes;
}

}  // namespace voxgray
