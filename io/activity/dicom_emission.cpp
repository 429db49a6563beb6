#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <span>

#include "core/errors.hpp"
#include "core/parallel.hpp"
#include "geometry/phantom.hpp"
#include "io/activity/emission_scan.hpp"
#include "io/dicom_folder.hpp"

// DICOM PS3.3: C.8.9 for PET, C.8.4 for NM, and C.7.6.16.2.11 for real-world values.
namespace voxgray {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kPetImageStorage = "1.2.840.10008.5.1.4.1.1.128";
constexpr std::string_view kEnhancedPetStorage = "1.2.840.10008.5.1.4.1.1.130";

constexpr DicomTag kAcquisitionDate{0x0008, 0x0022, "AcquisitionDate"};
constexpr DicomTag kAcquisitionTime{0x0008, 0x0032, "AcquisitionTime"};
constexpr DicomTag kCodeValue{0x0008, 0x0100, "CodeValue"};
constexpr DicomTag kCodeMeaning{0x0008, 0x0104, "CodeMeaning"};
constexpr DicomTag kSpacingBetweenSlices{0x0018, 0x0088, "SpacingBetweenSlices"};
constexpr DicomTag kHalfLife{0x0018, 0x1075, "RadionuclideHalfLife"};
constexpr DicomTag kFrameDuration{0x0018, 0x1242, "ActualFrameDuration"};
constexpr DicomTag kCorrectedImage{0x0028, 0x0051, "CorrectedImage"};
constexpr DicomTag kMeasurementUnits{0x0040, 0x08EA, "MeasurementUnitsCodeSequence"};
constexpr DicomTag kValueMappings{0x0040, 0x9096, "RealWorldValueMappingSequence"};
constexpr DicomTag kValueIntercept{0x0040, 0x9224, "RealWorldValueIntercept"};
constexpr DicomTag kValueSlope{0x0040, 0x9225, "RealWorldValueSlope"};
constexpr DicomTag kRadiopharmaceuticals{0x0054, 0x0016, "RadiopharmaceuticalInformationSequence"};
constexpr DicomTag kDetectors{0x0054, 0x0022, "DetectorInformationSequence"};
constexpr DicomTag kSliceVector{0x0054, 0x0080, "SliceVector"};
constexpr DicomTag kNumberOfSlices{0x0054, 0x0081, "NumberOfSlices"};
constexpr DicomTag kRadionuclideCode{0x0054, 0x0300, "RadionuclideCodeSequence"};
constexpr DicomTag kSeriesType{0x0054, 0x1000, "SeriesType"};
constexpr DicomTag kUnits{0x0054, 0x1001, "Units"};
constexpr DicomTag kDecayCorrection{0x0054, 0x1102, "DecayCorrection"};
constexpr DicomTag kFrameReferenceTime{0x0054, 0x1300, "FrameReferenceTime"};

bool mentions(const DicomElements& file, const DicomTag& tag, std::string_view word) {
  return file.text(tag).find(word) != std::string::npos;
}

bool is_multi_frame_spect(const DicomElements& file) {
  return file.text(dicom::kModality) == "NM" && file.optional_number(dicom::kNumberOfFrames) > 1.0;
}

/// Projections, planar views and screen shots come under the same modalities.
bool is_volume(const DicomElements& file) {
  if (is_multi_frame_spect(file)) return mentions(file, dicom::kImageType, "RECON");
  const std::string sop_class = file.text(dicom::kSopClassUid);
  return !mentions(file, kSeriesType, "REPROJECTION") &&
         (file.has(dicom::kImagePosition) || sop_class.starts_with(kPetImageStorage) ||
          sop_class == kEnhancedPetStorage);
}

Slice read_first_frame(const DicomElements& file) {
  if (!is_multi_frame_spect(file)) return read_slice(file);
  const std::vector<DicomElements> detectors = file.items(kDetectors);
  return read_frame(file,
                    !detectors.empty() && detectors[0].has(dicom::kImagePosition) ? detectors[0] : file);
}

/// The frames follow the normal of the first, or go against it if their spacing is negative.
Lattice stack_frames(const DicomElements& file, const Slice& first) {
  const double frames = file.number(dicom::kNumberOfFrames);
  if (frames > Phantom::kMaxSide)
    file.fail(dicom::kNumberOfFrames, fmt::format("at most {}", Phantom::kMaxSide));
  if (file.has(kNumberOfSlices) && file.word(kNumberOfSlices) != frames) {
    file.fail(dicom::kNumberOfFrames,
              fmt::format("one for each of the {} slices: one energy window, and no gating",
                          file.word(kNumberOfSlices)));
  }
  const std::vector<std::uint16_t> order = file.words(kSliceVector);
  for (std::size_t i = 0; i < order.size(); ++i) {
    if (order[i] != i + 1) file.fail(kSliceVector, "the slices of one volume, in their order");
  }
  const double step = file.number(kSpacingBetweenSlices);
  if (step == 0) file.fail(kSpacingBetweenSlices, "a number other than zero");
  const auto [along, down] = first.directions;
  return Lattice::even(
      first.position,
      {first.spacing[0] * along, first.spacing[1] * down, step * normalized(cross(along, down))},
      {static_cast<int>(first.size[0]), static_cast<int>(first.size[1]), static_cast<int>(frames)});
}

struct Scaling {
  double slope = 1, intercept = 0;
  std::string unit;
};

Scaling read_scaling(const DicomElements& file) {
  const bool is_pet = file.text(dicom::kModality) == "PT";
  for (const DicomElements& mapping : is_pet ? std::vector<DicomElements>() : file.items(kValueMappings)) {
    const std::vector<DicomElements> units = mapping.items(kMeasurementUnits);
    if (!units.empty() && (units[0].text(kCodeValue) == "Bq/ml" || units[0].text(kCodeValue) == "Bq/mL"))
      return {mapping.real(kValueSlope), mapping.real(kValueIntercept), "Bq/ml"};
  }
  std::string unit = file.utf8(kUnits);
  if (unit == "BQML") unit = "Bq/ml";
  if (unit == "GML") unit = "SUV";
  if (unit == "CNTS") unit = "counts";
  return {is_pet ? file.number(dicom::kRescaleSlope) : file.optional_number(dicom::kRescaleSlope).value_or(1),
          file.optional_number(dicom::kRescaleIntercept).value_or(0), unit};
}

void read_description(const DicomElements& file, EmissionScan& scan) {
  scan.series_uid = file.utf8(dicom::kSeriesUid);
  scan.frame_of_reference_uid = file.text(dicom::kFrameOfReferenceUid);
  scan.unit = read_scaling(file).unit;
  if (const std::vector<DicomElements> drugs = file.items(kRadiopharmaceuticals); !drugs.empty()) {
    if (drugs[0].optional_number(kHalfLife) > 0.0) scan.half_life = drugs[0].number(kHalfLife);
    if (const auto codes = drugs[0].items(kRadionuclideCode); !codes.empty())
      scan.nuclide = codes[0].utf8(kCodeMeaning);
  }
  const std::string correction = file.text(kDecayCorrection);
  if (correction == "START" || correction == "NONE") {
    scan.corrected_to = DecayReference::kScan;
  } else if (correction == "ADMIN") {
    scan.corrected_to = DecayReference::kAdministration;
  } else if (!correction.empty()) {
    file.fail(kDecayCorrection, "START, ADMIN or NONE");
  }
  if (file.has(kCorrectedImage) && !mentions(file, kCorrectedImage, "ATTN")) {
    scan.warnings.push_back(fmt::format(
        "{}: CorrectedImage does not list ATTN; without attenuation correction the activity is wrong",
        file.file_name()));
  }
}

/// In s since 1970.
double acquisition_time(const DicomElements& file) {
  const double date = file.number(kAcquisitionDate);
  const double time = file.number(kAcquisitionTime);
  if (date < 1e7 || date >= 1e8) file.fail(kAcquisitionDate, "YYYYMMDD");
  if (file.text(kAcquisitionTime).size() < 6 || time < 0 || time >= 240'000)
    file.fail(kAcquisitionTime, "HHMMSS");
  const auto digits = static_cast<int>(date);
  const std::chrono::sys_days day(std::chrono::year(digits / 10'000) / (digits / 100 % 100) / (digits % 100));
  return 86'400 * static_cast<double>(day.time_since_epoch().count()) + 3600 * std::floor(time / 10'000) +
         60 * std::floor(std::fmod(time, 10'000) / 100) + std::fmod(time, 100);
}

/// In s.
struct Timing {
  double start = 0, reference = 0, duration = 0;
};

Timing read_timing(const DicomElements& file) {
  const double duration = file.number(kFrameDuration) / 1000;
  if (duration <= 0) file.fail(kFrameDuration, "a positive time, to correct for decay");
  return {acquisition_time(file), file.optional_number(kFrameReferenceTime).value_or(0) / 1000, duration};
}

/// Each slice shows the mean activity of its bed position's time. Some scanners give all of them the start of
/// the scan, and tell them apart only by FrameReferenceTime.
void correct_decay(const std::vector<Timing>& timings, double rate, std::span<float> values) {
  const auto [first, last] = std::ranges::minmax(timings, {}, &Timing::start);
  const auto clock = first.start < last.start ? &Timing::start : &Timing::reference;
  const double zero = std::ranges::min(timings, {}, clock).*clock;
  const std::size_t pixels = values.size() / timings.size();
  for (std::size_t i = 0; i < timings.size(); ++i) {
    const Timing& timing = timings[i];
    const double factor = std::exp(rate * (timing.*clock - zero)) * timing.duration /
                          decays_per_becquerel(rate, timing.duration);
    for (float& value : values.subspan(i * pixels, pixels)) value = static_cast<float>(value * factor);
  }
}

void read_activities(const std::vector<Slice>& files, const DicomElements& first, EmissionScan& scan) {
  const bool uncorrected = first.text(kDecayCorrection) == "NONE" && files.size() > 1;
  if (uncorrected && !scan.half_life)
    first.fail(kHalfLife, "a half-life, since the slices are not corrected for decay");
  scan.values.resize(scan.lattice.voxel_count());
  const std::size_t pixels = scan.values.size() / files.size();
  std::vector<Timing> timings(files.size());
  for_each_in_parallel(files.size(), [&](std::size_t i) {
    const DicomElements file = DicomElements::open(files[i].file);
    for (const DicomTag& tag : {dicom::kFrameOfReferenceUid, kUnits, kDecayCorrection}) {
      if (file.text(tag) != first.text(tag))
        file.fail(tag, fmt::format("the same as in {}", first.file_name()));
    }
    const Scaling scaling = read_scaling(file);
    if (scaling.unit != scan.unit)
      file.fail(kValueMappings, fmt::format("the unit of {}", first.file_name()));
    if (scaling.slope < 0) file.fail(dicom::kRescaleSlope, "a slope that is not negative");
    const std::vector<double> stored = file.pixels();
    if (stored.size() != pixels) file.fail(dicom::kPixelData, "the size it had a moment ago");
    std::ranges::transform(stored, &scan.values[i * pixels], [&](double value) {
      return static_cast<float>(scaling.slope * value + scaling.intercept);
    });
    if (uncorrected) timings[i] = read_timing(file);
  });
  if (uncorrected) correct_decay(timings, decay_rate(*scan.half_life), scan.values);
}

Slice read_lone_file(const fs::path& path) {
  const DicomElements file = DicomElements::open(path);
  const std::string modality = file.text(dicom::kModality);
  if (modality != "NM" && modality != "PT") file.fail(dicom::kModality, "PT or NM");
  if (!is_multi_frame_spect(file)) {
    throw InputError(fmt::format(
        "{}: this is no multi-frame SPECT; expected the folder of a series of slices", path.string()));
  }
  if (!is_volume(file)) file.fail(dicom::kImageType, "RECON TOMO: a reconstructed volume, not projections");
  return read_first_frame(file);
}

}  // namespace

EmissionScan read_dicom_emission(const fs::path& path, const std::optional<std::string>& series) {
  const SeriesKind kind{"PET or SPECT", {"PT", "NM"}, "the key series", is_volume, read_first_frame};
  std::vector<Slice> files =
      fs::is_directory(path) ? find_series(path, kind, series).slices : std::vector{read_lone_file(path)};
  const DicomElements first = DicomElements::open(files[0].file);
  EmissionScan scan;
  if (!is_multi_frame_spect(first)) {
    scan.lattice = stack_slices(files);
  } else if (files.size() == 1) {
    scan.lattice = stack_frames(first, files[0]);
  } else {
    throw InputError(fmt::format("{} and {} are two volumes of one series; name one file as the image",
                                 files[0].file, files[1].file));
  }
  if (scan.lattice.voxel_count() > Phantom::kMaxVoxels) {
    throw InputError(fmt::format("{}: the series has {} voxels; expected at most {}", path.string(),
                                 scan.lattice.voxel_count(), Phantom::kMaxVoxels));
  }
  read_description(first, scan);
  // Slices that are missing at either end would leave no other trace.
  if (first.has(kNumberOfSlices) && first.word(kNumberOfSlices) > scan.lattice.axes[2].size()) {
    scan.warnings.push_back(fmt::format("{}: the series has {} of the {} slices that NumberOfSlices states",
                                        path.string(), files.size(), first.word(kNumberOfSlices)));
  }
  read_activities(files, first, scan);
  return scan;
}

}  // namespace voxgray
