#include "formats/arrays/npz_file.hpp"

#include <fmt/format.h>
#include <minizip/zip.h>

#include <algorithm>
#include <memory>

#include "core/errors.hpp"
#include "core/interruption.hpp"

namespace voxgray {
namespace {

/// Version 1.0 of the format, as the documentation of numpy.lib.format gives it: a mark, the length of the
/// rest in two bytes, and a Python dictionary, padded with spaces so that the values begin at a multiple
/// of 64.
std::string npy_header(const NpyArray& array) {
  constexpr std::string_view kMark("\x93NUMPY\x01\x00", 8);
  constexpr std::size_t kAlignment = 64;
  std::string shape;
  for (const std::size_t side : array.shape) shape += fmt::format("{},", side);
  std::string text = fmt::format("{{'descr': {}, 'fortran_order': False, 'shape': ({})}}", array.type, shape);
  text.append(kAlignment - 1 - (kMark.size() + 2 + text.size()) % kAlignment, ' ').push_back('\n');
  return fmt::format("{}{}{}{}", kMark, static_cast<char>(text.size() % 256),
                     static_cast<char>(text.size() / 256), text);
}

bool add_bytes(zipFile zip, std::span<const std::byte> bytes) {
  constexpr std::size_t kPiece = std::size_t{1} << 26;  // the library counts in 32 bits
  for (std::size_t first = 0; first < bytes.size(); first += kPiece) {
    check_for_interruption();
    const auto size = static_cast<unsigned>(std::min(kPiece, bytes.size() - first));
    if (zipWriteInFileInZip(zip, bytes.data() + first, size) != ZIP_OK) return false;
  }
  return true;
}

bool add_array(zipFile zip, const NpyArray& array) {
  constexpr int kStored = 0, kZip64 = 1;
  zip_fileinfo info{};
  info.tmz_date.tm_mday = 1;  // 1 January 1980, so that equal arrays give equal files
  const std::string header = npy_header(array);
  return zipOpenNewFileInZip64(zip, (array.name + ".npy").c_str(), &info, nullptr, 0, nullptr, 0, nullptr,
                               kStored, 0, kZip64) == ZIP_OK &&
         add_bytes(zip, std::as_bytes(std::span(header))) && add_bytes(zip, array.bytes) &&
         zipCloseFileInZip(zip) == ZIP_OK;
}

}  // namespace

void write_npz(const std::filesystem::path& path, std::span<const NpyArray> arrays) {
  const auto close = [](zipFile opened) { return zipClose(opened, nullptr); };
  std::unique_ptr<void, decltype(close)> zip(zipOpen64(path.c_str(), APPEND_STATUS_CREATE));
  const auto add = [&](const NpyArray& array) { return add_array(zip.get(), array); };
  if (!zip || !std::ranges::all_of(arrays, add) || close(zip.release()) != ZIP_OK)
    throw RunFault(fmt::format("{}: cannot be written; is the disk full?", path.string()));
}

}  // namespace voxgray
