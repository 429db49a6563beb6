#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "formats/dicom/dicom_file.hpp"

/// Writes a DICOM file from a list of elements, through GDCM.
namespace voxgray {

/// An element to be written: a sequence if it has items, and otherwise its bytes, without padding.
struct DicomValue {
  DicomTag tag;
  std::string bytes{};
  std::vector<std::vector<DicomValue>> items{};
};

std::string new_dicom_uid();

/// The pixel data of a file, which are made piece by piece while they are written.
struct DicomPixels {
  std::size_t count = 0;
  std::size_t bytes_each = 0;  // an even number
  /// Fills `bytes` with the pixels from `first` on. It is called on several threads at once.
  std::function<void(std::size_t first, std::span<char> bytes)> make;
};

/// Writes in implicit little-endian, the one transfer syntax that every system must accept. The values' tags
/// must come before that of the pixel data. Throws RunFault.
void write_dicom(const std::filesystem::path& path, const std::vector<DicomValue>& values,
                 const DicomPixels& pixels);

}  // namespace voxgray
