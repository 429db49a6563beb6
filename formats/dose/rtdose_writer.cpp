#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <ctime>
#include <utility>

#include "core/errors.hpp"
#include "core/large_arrays.hpp"
#include "core/version.hpp"
#include "formats/dose/rtdose.hpp"
#include "formats/dose/rtdose_terms.hpp"
#include "formats/text/plain_numbers.hpp"

namespace voxgray {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr const char* kRtDoseClass = "1.2.840.10008.5.1.4.1.1.481.2";
constexpr std::size_t kLongestComment = 64;
constexpr std::size_t kHeaderRoom = 1 << 24;  // bytes
constexpr int kLongestSide = UINT16_MAX;

using Values = std::vector<DicomValue>;

/// A number as DICOM's decimal string, which has at most 16 characters.
std::string decimal(double number) {
  std::string text;
  for (int digits = 12; text.empty() || text.size() > 16; --digits)
    text = fmt::format("{:.{}g}", number, digits);
  return text;
}

std::string decimals(const std::vector<double>& numbers) {
  std::string text;
  for (const double number : numbers) text += (text.empty() ? "" : "\\") + decimal(number);
  return text;
}

/// The two bytes of a 16-bit binary number.
std::string word(int number) {
  return {static_cast<char>(number & 0xFF), static_cast<char>(number >> 8)};
}

Values context_values(const DicomContext& context) {
  Values values{{{0x0010, 0x0010, "PatientName"}, context.patient_name},
                {{0x0010, 0x0020, "PatientID"}, context.patient_id},
                {{0x0010, 0x0030, "PatientBirthDate"}, context.patient_birth_date},
                {{0x0010, 0x0040, "PatientSex"}, context.patient_sex},
                {{0x0020, 0x000D, "StudyInstanceUID"}, context.study_uid},
                {{0x0020, 0x0010, "StudyID"}, context.study_id},
                {{0x0008, 0x0020, "StudyDate"}, context.study_date},
                {{0x0008, 0x0030, "StudyTime"}, context.study_time},
                {{0x0008, 0x0050, "AccessionNumber"}, context.accession_number},
                {{0x0008, 0x0090, "ReferringPhysicianName"}, context.referring_physician},
                {dicom::kFrameOfReferenceUid, context.frame_of_reference_uid},
                {{0x0020, 0x1040, "PositionReferenceIndicator"}, context.position_reference}};
  if (!context.character_set.empty()) values.push_back({dicom::kCharacterSet, context.character_set});
  return values;
}

/// It may be cut short, so a unit that tells an effective dose from an absorbed one comes first.
std::string series_description(const DoseReferences& references, const std::string& unit) {
  const std::string quantity_part = references.quantity.empty() ? "" : ", " + references.quantity;
  const std::string model_part(references.uncommissioned ? dicom::kUncommissioned : "");
  const std::string unit_part = unit.empty() ? "" : ", " + unit;
  return "voxgray" + (is_effect_unit(unit) ? unit_part + model_part + quantity_part
                                           : quantity_part + model_part + unit_part);
}

/// The summation types that end in _SESSION are for one fraction, and the others for all.
void sum_over_course(Values& plan) {
  constexpr std::string_view kOneFraction = "_SESSION";
  if (std::string& type = plan.front().bytes; type.ends_with(kOneFraction))
    type.resize(type.size() - kOneFraction.size());
}

Values series_values(const DoseReferences& references, const std::string& unit) {
  const std::string description = series_description(references, unit);
  const std::tm now = fmt::localtime(std::time(nullptr));
  return {{dicom::kSopClassUid, kRtDoseClass},
          {dicom::kSopInstanceUid, new_dicom_uid()},
          {{0x0008, 0x0012, "InstanceCreationDate"}, fmt::format("{:%Y%m%d}", now)},
          {{0x0008, 0x0013, "InstanceCreationTime"}, fmt::format("{:%H%M%S}", now)},
          {dicom::kModality, "RTDOSE"},
          {dicom::kManufacturer, "voxgray"},
          {dicom::kSeriesDescription, description.substr(0, kLongestComment)},
          {{0x0008, 0x1070, "OperatorsName"}},
          {{0x0018, 0x1020, "SoftwareVersions"}, program_version()},
          {dicom::kSeriesUid, new_dicom_uid()},
          {dicom::kSeriesNumber, "1"},
          {dicom::kInstanceNumber, "1"}};
}

Values grid_values(const Grid& grid) {
  Values values{{dicom::kImagePosition, decimals({grid.origin.x, grid.origin.y, grid.origin.z})},
                {dicom::kImageOrientation, decimals({1, 0, 0, 0, 1, 0})},
                {dicom::kPixelSpacing, decimals({grid.spacing.y, grid.spacing.x})},
                {dicom::kSliceThickness, decimal(grid.spacing.z)},
                {dicom::kRows, word(grid.size.y)},
                {dicom::kColumns, word(grid.size.x)}};
  if (grid.size.z == 1) return values;
  std::vector<double> offsets;
  for (int frame = 0; frame < grid.size.z; ++frame) offsets.push_back(frame * grid.spacing.z);
  values.push_back({dicom::kNumberOfFrames, std::to_string(grid.size.z)});
  values.push_back({{0x0028, 0x0009, "FrameIncrementPointer"},
                    word(dicom::kFrameOffsets.group) + word(dicom::kFrameOffsets.element)});
  values.push_back({dicom::kFrameOffsets, decimals(offsets)});
  return values;
}

/// The doses as whole numbers of steps, of which `highest` is the most.
template <class Stored>
DicomPixels dose_pixels(std::span<const float> doses, double step, double highest) {
  const auto make = [=](std::size_t first, std::span<char> bytes) {
    for (std::size_t i = 0; i < bytes.size() / sizeof(Stored); ++i) {
      const auto stored = static_cast<Stored>(std::min(highest, doses[first + i] / step + 0.5));
      std::memcpy(&bytes[i * sizeof(Stored)], &stored, sizeof(Stored));
    }
  };
  return {doses.size(), sizeof(Stored), make};
}

/// The pixels, and the values that say what they mean.
std::pair<Values, DicomPixels> encode_doses(std::span<const float> doses, const std::string& unit, int bits) {
  const auto* kind = std::ranges::find(dicom::kDoseKinds, unit, &dicom::DoseKind::unit);
  const bool in_gray = kind != dicom::kDoseKinds.end();
  const std::string_view relative_type = is_effect_unit(unit) ? "EFFECTIVE" : "PHYSICAL";
  const std::string type(in_gray ? kind->dose_type : relative_type);
  // The standard makes ERROR signed. The top one of 32 bits stays clear for readers that take them as signed.
  const bool is_signed = type == "ERROR";
  const double highest = std::ldexp(1.0, bits == 16 && !is_signed ? 16 : bits - 1) - 1;
  const float maximum = largest(doses);
  // The doses are divided by the scaling as it is written, so that its rounding adds no error.
  const std::string scaling = decimal(maximum > 0 ? maximum / highest : 1);
  const PlainNumbers plain_numbers;
  const double step = std::stod(scaling);
  Values values{{dicom::kSamplesPerPixel, word(1)},
                {{0x0028, 0x0004, "PhotometricInterpretation"}, "MONOCHROME2"},
                {dicom::kBitsAllocated, word(bits)},
                {dicom::kBitsStored, word(bits)},
                {dicom::kHighBit, word(bits - 1)},
                {dicom::kPixelRepresentation, word(is_signed ? 1 : 0)},
                {dicom::kDoseUnits, in_gray ? "GY" : "RELATIVE"},
                {dicom::kDoseType, type},
                {dicom::kDoseGridScaling, scaling}};
  if (!unit.empty()) values.push_back({dicom::kDoseComment, std::string(dicom::kUnitComment) + unit});
  return {values, bits == 16 ? dose_pixels<std::uint16_t>(doses, step, highest)
                             : dose_pixels<std::uint32_t>(doses, step, highest)};
}

/// A UID has at most 64 characters, and no part of it begins with a zero.
std::string made_up_plan_uid() {
  constexpr std::size_t kRandomDigits = 17;
  const std::string random = new_dicom_uid();
  return fmt::format("{}1{}", dicom::kOwnPlanRoot, random.substr(random.size() - kRandomDigits));
}

void check_unit(const std::string& unit) {
  const std::size_t room = kLongestComment - dicom::kUnitComment.size();
  const auto plain = [](char letter) { return letter >= ' ' && letter <= '~' && letter != '\\'; };
  if (unit.size() > room || !std::ranges::all_of(unit, plain)) {
    throw InputError(fmt::format(
        "the unit {:?} cannot stand in an RTDOSE; expected at most {} ASCII characters and no backslash",
        unit, room));
  }
}

}  // namespace

DoseReferences completed(DoseReferences references) {
  DicomContext& context = references.context;
  if (context.study_uid.empty()) {
    const std::tm now = fmt::localtime(std::time(nullptr));
    if (context.patient_name.empty() && context.patient_id.empty()) {
      context.patient_name = "phantom^voxgray";
      context.patient_id = "voxgray";
    }
    context.study_uid = new_dicom_uid();
    context.study_id = "1";
    context.study_date = fmt::format("{:%Y%m%d}", now);
    context.study_time = fmt::format("{:%H%M%S}", now);
  }
  if (context.frame_of_reference_uid.empty()) {
    context.frame_of_reference_uid = new_dicom_uid();
    context.position_reference = dicom::kOwnFrame;
  }
  if (references.plan.empty()) references.plan = {{dicom::kDoseSummationType, "PLAN"}};
  if (references.plan.size() == 1 && references.plan.front().bytes == "PLAN") {
    const Values plan{{dicom::kReferencedSopClass, dicom::kRtPlanClass},
                      {dicom::kReferencedSopInstance, made_up_plan_uid()}};
    references.plan.push_back({dicom::kReferencedPlans, {}, {plan}});
  }
  return references;
}

void check_rtdose_size(std::size_t voxels, int bits) {
  const std::size_t limit = (DicomElements::kMaxBytes - kHeaderRoom) / static_cast<std::size_t>(bits / 8);
  if (voxels > limit) {
    throw InputError(
        fmt::format("{} voxels do not fit in a {}-bit RTDOSE; the limit is {}", voxels, bits, limit));
  }
}

void write_rtdose(const std::filesystem::path& path, const Grid& grid, std::span<const float> values,
                  const std::string& unit, const DoseReferences& references, int bits) {
  check_rtdose_size(values.size(), bits);
  if (std::max({grid.size.x, grid.size.y, grid.size.z}) > kLongestSide)
    throw InputError(fmt::format("an RTDOSE has at most {} voxels along an axis", kLongestSide));
  check_unit(unit);
  DoseReferences whole = completed(references);
  if (is_unit_of_course(unit)) sum_over_course(whole.plan);
  auto [all, pixels] = encode_doses(values, unit, bits);
  for (const Values& part :
       {context_values(whole.context), whole.plan, series_values(whole, unit), grid_values(grid)})
    all.insert(all.end(), part.begin(), part.end());
  if (!whole.medium.empty()) all.push_back({{0x3004, 0x0014, "TissueHeterogeneityCorrection"}, whole.medium});
  write_dicom(path, all, pixels);
}

}  // namespace voxgray
