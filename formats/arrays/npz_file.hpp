#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

/// Writes NumPy's .npz format: a ZIP archive with a .npy file for each array.
namespace voxgray {

/// An array in C order. It borrows its bytes.
struct NpyArray {
  std::string name;
  std::string type;  // the Python literal that NumPy calls its descr, such as '<f4' with the quotes
  std::vector<std::size_t> shape;
  std::span<const std::byte> bytes;
};

/// Uncompressed, as noise does not compress. Throws RunFault.
void write_npz(const std::filesystem::path& path, std::span<const NpyArray> arrays);

}  // namespace voxgray
