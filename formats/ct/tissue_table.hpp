#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

/// The CSV table that says what the labels of a label map stand for.
namespace voxgray {

inline constexpr std::size_t kMaxTissues = 20'000;

struct TissueRow {
  int label = 0;
  std::string material;
  std::optional<double> density;  // g/cm³
  std::string where;              // "FILE: line N"
};

/// No label stands twice. Throws InputError.
std::vector<TissueRow> read_tissue_table(const std::filesystem::path& path,
                                         std::vector<std::string>& warnings);

}  // namespace voxgray
