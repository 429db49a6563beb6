#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/dicom/dicom_context.hpp"
#include "formats/dicom/dicom_tags.hpp"

/// Checked access to the elements of a DICOM file. GDCM does the parsing, and is hidden behind this class.
///
/// A DICOM file is a data set: a list of elements, each named by a tag. An element holds text, binary
/// numbers, or a sequence, whose items are data sets again. Two capitals such as DS are the standard's name
/// for an element's type, its VR. "PS3.3" and the like are parts of the DICOM standard.
namespace voxgray {

/// The data set of a DICOM file, or an item of a sequence in it. Every reader either returns a valid value or
/// throws an InputError that names the file and the element. An empty element counts as missing.
class DicomElements {
 public:
  static constexpr std::uintmax_t kMaxBytes = std::uintmax_t{1} << 31;
  static constexpr std::size_t kMaxFrames = 1'000'000;

  /// Throws InputError if the file is not DICOM, or is cut short or damaged. Threads may open files at once,
  /// but not share one.
  static DicomElements open(const std::filesystem::path& path);
  /// The same, from a file's bytes. `name` is for messages.
  static DicomElements parse(std::string bytes, const std::string& name);

  [[nodiscard]] const std::string& file_name() const;
  [[nodiscard]] bool has(const DicomTag& tag) const;
  /// Where a vendor's element is in this data set (PS3.5, 7.8.1); nothing if it is missing. Only the low byte
  /// of `tag.element` counts: the high one is that of the block which `creator` has reserved.
  [[nodiscard]] std::optional<DicomTag> find_private(std::string_view creator, const DicomTag& tag) const;

  /// The bytes without their padding; empty if missing.
  [[nodiscard]] std::string text(const DicomTag& tag) const;
  /// The values of a code string (CS), such as ImageType; none if missing.
  [[nodiscard]] std::vector<std::string> texts(const DicomTag& tag) const;
  /// The text, turned from the file's character set into UTF-8, with "?" for controls and unknown bytes.
  [[nodiscard]] std::string utf8(const DicomTag& tag) const;

  /// Finite numbers that are stored as text (DS, IS); none if missing.
  [[nodiscard]] std::vector<double> numbers(const DicomTag& tag) const;
  /// Demands exactly `count` of them.
  [[nodiscard]] std::vector<double> numbers(const DicomTag& tag, std::size_t count) const;
  [[nodiscard]] double number(const DicomTag& tag) const { return numbers(tag, 1).front(); }
  [[nodiscard]] std::optional<double> optional_number(const DicomTag& tag) const;
  /// Demands a 16-bit binary number (US, SS).
  [[nodiscard]] std::uint16_t word(const DicomTag& tag) const;
  /// Any number of 16-bit binary numbers; none if missing.
  [[nodiscard]] std::vector<std::uint16_t> words(const DicomTag& tag) const;
  /// Demands an unsigned binary number (US, UL).
  [[nodiscard]] std::uint32_t whole(const DicomTag& tag) const;
  /// Demands a finite binary floating-point number (FD, FL).
  [[nodiscard]] double real(const DicomTag& tag) const;
  /// Any number of finite 64-bit ones (FD); none if missing.
  [[nodiscard]] std::vector<double> reals(const DicomTag& tag) const;
  /// The same of 32-bit ones (FL).
  [[nodiscard]] std::vector<double> floats(const DicomTag& tag) const;
  /// The items of a sequence; none if missing.
  [[nodiscard]] std::vector<DicomElements> items(const DicomTag& tag) const;

  /// NumberOfFrames, or 1 if it is missing.
  [[nodiscard]] std::size_t frame_count() const;
  /// The stored values of all frames, decompressed but not rescaled, with the column running fastest.
  /// Takes one sample of 1, 8, 16 or 32 bits a pixel, and refuses 32-bit big-endian, which has two layouts.
  [[nodiscard]] std::vector<double> pixels() const;
  /// The stored values of one frame, counted from 0.
  [[nodiscard]] std::vector<double> pixels(std::size_t frame) const;
  /// The patient, the study and the frame of reference.
  [[nodiscard]] DicomContext context() const;

  /// Throws "FILE: NAME (GGGG,EEEE) is VALUE; expected ...".
  [[noreturn]] void fail(const DicomTag& tag, std::string_view expected) const;

 private:
  struct State;
  explicit DicomElements(State state);
  [[nodiscard]] std::vector<double> frames_pixels(std::size_t first, std::size_t count) const;

  std::shared_ptr<const State> state_;
};

/// Whether a file begins as DICOM does, with or without the preamble. Throws InputError if it cannot be read.
bool is_dicom_file(const std::filesystem::path& path);

}  // namespace voxgray
