#include "formats/export/export_index.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <set>
#include <utility>
#include <variant>

#include "core/errors.hpp"
#include "core/jobs.hpp"
#include "core/phases.hpp"
#include "formats/brachy/brachy_plan.hpp"
#include "formats/dicom/dicom_folder.hpp"
#include "formats/dose/rtdose_files.hpp"
#include "formats/dose/rtdose_terms.hpp"
#include "formats/files/files.hpp"
#include "formats/files/input_files.hpp"
#include "formats/plan/rtplan.hpp"

namespace voxgray {
namespace {

namespace fs = std::filesystem;

// PS3.3: C.7.5.1 for the equipment, C.8.8.9 to C.8.8.13 for a plan, and C.8.8.3 and C.36.2.5.1 for a dose.
constexpr DicomTag kCodeMeaning{0x0008, 0x0104, "CodeMeaning"};
constexpr DicomTag kStationName{0x0008, 0x1010, "StationName"};
constexpr DicomTag kModelName{0x0008, 0x1090, "ManufacturerModelName"};
constexpr DicomTag kPatientName{0x0010, 0x0010, "PatientName"};
constexpr DicomTag kPatientId{0x0010, 0x0020, "PatientID"};
constexpr DicomTag kBirthDate{0x0010, 0x0030, "PatientBirthDate"};
constexpr DicomTag kKilovolts{0x0018, 0x0060, "KVP"};
constexpr DicomTag kSerialNumber{0x0018, 0x1000, "DeviceSerialNumber"};
constexpr DicomTag kXRayDetails{0x0018, 0x9325, "CTXRayDetailsSequence"};
constexpr DicomTag kImageComments{0x0020, 0x4000, "ImageComments"};
constexpr DicomTag kConceptCodes{0x0040, 0xA168, "ConceptCodeSequence"};
constexpr DicomTag kHeterogeneity{0x3004, 0x0014, "TissueHeterogeneityCorrection"};
constexpr DicomTag kCalculationModels{0x3004, 0x0080, "DoseCalculationModelSequence"};
constexpr DicomTag kModelParameters{0x3004, 0x0083, "DoseCalculationModelParameterSequence"};
constexpr DicomTag kPlanLabel{0x300A, 0x0002, "RTPlanLabel"};
constexpr DicomTag kPlanName{0x300A, 0x0003, "RTPlanName"};
constexpr DicomTag kDoseReferences{0x300A, 0x0010, "DoseReferenceSequence"};
constexpr DicomTag kDoseReferenceType{0x300A, 0x0020, "DoseReferenceType"};
constexpr DicomTag kFractionGroups{0x300A, 0x0070, "FractionGroupSequence"};
constexpr DicomTag kGroupNumber{0x300A, 0x0071, "FractionGroupNumber"};
constexpr DicomTag kBeamDosePoint{0x300A, 0x0082, "BeamDoseSpecificationPoint"};
constexpr DicomTag kBeamDose{0x300A, 0x0084, "BeamDose"};

struct IndexedFile {
  std::variant<std::monostate, ExportedCt, ExportedStructures, ExportedPlan, ExportedDose> object;
  /// Its UID and a hash of its content, which its copies share.
  std::pair<std::string, std::size_t> identity;
};

std::string system_of(const DicomElements& file) {
  const std::string maker = file.utf8(dicom::kManufacturer), model = file.utf8(kModelName);
  return maker.empty() || model.empty() ? maker + model : maker + " " + model;
}

bool is_placed_image(const DicomElements& file) {
  return (file.has(dicom::kImagePosition) || is_enhanced(file)) &&
         std::ranges::count(file.texts(dicom::kImageType), "LOCALIZER") == 0;
}

ExportedCt index_slice(const DicomElements& file, const fs::path& path) {
  // A scanner that switches between two voltages may state both.
  const std::vector<DicomFrame> frames = DicomFrame::all_of(file);
  const std::vector<double> kilovolts = frames.front().group(kXRayDetails).numbers(kKilovolts);
  return {.folder = path.parent_path(),
          .series_uid = file.utf8(dicom::kSeriesUid),
          .number = file.utf8(dicom::kSeriesNumber),

          .frame = file.text(dicom::kFrameOfReferenceUid),
          .slices = frames.size(),
          .scanner = {file.utf8(kStationName), file.utf8(dicom::kManufacturer), file.utf8(kModelName),
                      file.utf8(kSerialNumber),
                      kilovolts.size() == 1 ? std::optional(kilovolts[0]) : std::nullopt}};
}

ExportedStructures index_structures(const DicomElements& file, const fs::path& path) {
  ExportedStructures set{path, file.text(dicom::kSopInstanceUid), {}};
  set.drawn_on.add(file);
  return set;
}

std::vector<StatedBeamDose> stated_beam_doses(const DicomElements& plan) {
  std::vector<StatedBeamDose> doses;
  for (const DicomElements& group : plan.items(kFractionGroups)) {
    for (const DicomElements& beam : group.items(dicom::kReferencedBeams)) {
      const std::vector<double> point = beam.numbers(kBeamDosePoint);
      if (point.size() != 3) continue;
      doses.push_back({whole_number_of(group, kGroupNumber),
                       whole_number_of(beam, dicom::kReferencedBeamNumber),
                       {point[0], point[1], point[2]},
                       beam.optional_number(kBeamDose)});
    }
  }
  return doses;
}

std::vector<int> target_rois(const DicomElements& plan) {
  std::vector<int> numbers;
  for (const DicomElements& reference : plan.items(kDoseReferences)) {
    if (reference.text(kDoseReferenceType) == "TARGET" && reference.has(dicom::kReferencedRoi))
      numbers.push_back(whole_number_of(reference, dicom::kReferencedRoi));
  }
  return numbers;
}

ExportedPlan index_plan(const DicomElements& file, const fs::path& path) {
  const std::vector<DicomElements> sets = file.items(dicom::kReferencedStructureSets);
  return {.path = path,
          .uid = file.text(dicom::kSopInstanceUid),
          .label = file.utf8(kPlanLabel),
          .name = file.utf8(kPlanName),
          .system = system_of(file),
          .patient_name = file.utf8(kPatientName),
          .patient_id = file.utf8(kPatientId),
          .patient_birth_date = file.utf8(kBirthDate),
          .context = file.context(),
          .structure_set_uid = sets.empty() ? "" : sets[0].text(dicom::kReferencedSopInstance),
          .beam_doses = stated_beam_doses(file),
          .target_rois = target_rois(file),
          .is_brachy = is_brachy_plan(file)};
}

std::string why_unusable(const DicomElements& dose) {
  if (dose.text(dicom::kManufacturer) == "voxgray" &&
      dose.text(dicom::kSeriesDescription).find(kSecondCheckMark) != std::string::npos)
    return "is the result of an earlier check";
  if (!dose.has(dicom::kRows)) return "has no dose grid";
  if (const std::string units = dose.utf8(dicom::kDoseUnits); units != "GY" && units != "Gy")
    return fmt::format("has the DoseUnits {:?}, and not GY", units);
  if (const std::string type = dose.utf8(dicom::kDoseType); !type.empty() && type != "PHYSICAL")
    return fmt::format("has the DoseType {:?}, and not PHYSICAL", type);
  return {};
}

std::string remarks_of(const DicomElements& dose) {
  std::vector<std::string> remarks{dose.utf8(dicom::kDoseComment), dose.utf8(dicom::kSeriesDescription),
                                   dose.utf8(kImageComments)};
  for (const DicomElements& model : dose.items(kCalculationModels)) {
    for (const DicomElements& parameter : model.items(kModelParameters)) {
      for (const DicomElements& code : parameter.items(kConceptCodes))
        remarks.push_back(code.utf8(kCodeMeaning));
    }
  }
  return fmt::to_string(fmt::join(remarks, "; "));
}

ExportedDose index_dose(const DicomElements& file, const fs::path& path) {
  return {.paths = {path},
          .uid = file.text(dicom::kSopInstanceUid),
          .series_uid = file.text(dicom::kSeriesUid),
          .system = system_of(file),
          .references = dose_references_of(file),
          .unusable = why_unusable(file),
          .remarks = remarks_of(file),
          .heterogeneity = file.texts(kHeterogeneity),
          .by_voxgray = file.text(dicom::kManufacturer) == "voxgray",
          .is_plane = file.has(dicom::kRows) && file.frame_count() == 1};
}

/// Of the bytes from the tag of SOPInstanceUID on. Before it stand only who wrote the file and when, which
/// differ if an object is exported twice.
std::size_t hash_of_content(std::string_view bytes) {
  const std::size_t start = bytes.find(std::string_view("\x08\x00\x18\x00", 4));
  return std::hash<std::string_view>()(bytes.substr(start == bytes.npos ? 0 : start));
}

IndexedFile index_file(const fs::path& path) {
  const Glance glance;  // only the files that are used are inputs
  if (!is_dicom_file(path))
    throw InputError(fmt::format("{}: not a DICOM file, or one that is cut short", path.string()));
  std::string bytes = read_text(path, DicomElements::kMaxBytes);
  const std::size_t hash = hash_of_content(bytes);
  const DicomElements file = DicomElements::parse(std::move(bytes), path.string());

  IndexedFile indexed{{}, {file.text(dicom::kSopInstanceUid), hash}};
  const std::string modality = file.text(dicom::kModality);
  if (modality == "RTSTRUCT") indexed.object = index_structures(file, path);
  if (modality == "RTPLAN") indexed.object = index_plan(file, path);
  if (modality == "RTDOSE") indexed.object = index_dose(file, path);
  if (modality == "CT" && is_placed_image(file)) indexed.object = index_slice(file, path);
  return indexed;
}

fs::path common_folder(const fs::path& a, const fs::path& b) {
  fs::path common;
  const auto end = std::mismatch(a.begin(), a.end(), b.begin(), b.end()).first;
  for (auto part = a.begin(); part != end; ++part) common /= *part;
  return common;
}

void add_object(std::monostate, ExportIndex&) {}

void add_object(ExportedStructures set, ExportIndex& index) {
  index.structure_sets.push_back(std::move(set));
}

void add_object(ExportedPlan plan, ExportIndex& index) {
  index.plans.push_back(std::move(plan));
}

void add_object(ExportedCt slice, ExportIndex& index) {
  const auto series = std::ranges::find(index.cts, slice.series_uid, &ExportedCt::series_uid);
  if (series == index.cts.end()) return index.cts.push_back(std::move(slice));
  series->folder = common_folder(series->folder, slice.folder);
  series->slices += slice.slices;
}

void add_object(ExportedDose dose, ExportIndex& index) {
  const auto is_of_same_dose = [&](const ExportedDose& other) {
    if (!dose.is_plane || !other.is_plane || dose.series_uid != other.series_uid) return false;
    const DoseSum a = dose.references.sum(), b = other.references.sum();
    return dose.unusable == other.unusable && a.type == b.type && a.plans == b.plans &&
           a.fraction_groups == b.fraction_groups && a.beams == b.beams;
  };
  const auto planes = std::ranges::find_if(index.doses, is_of_same_dose);
  if (planes == index.doses.end()) return index.doses.push_back(std::move(dose));
  planes->paths.push_back(dose.paths.front());
}

}  // namespace

std::string ExportIndex::name_of(const fs::path& path) const {
  return path.lexically_relative(folder).string();
}

ExportIndex index_export(const fs::path& folder) {
  if (std::error_code ignored; !fs::is_directory(folder, ignored)) {
    throw InputError(fmt::format("{}: {}; expected the folder of an export, unpacked", folder.string(),
                                 fs::exists(folder, ignored) ? "this is a file" : "there is no such folder"));
  }
  const std::vector<fs::path> paths = list_dicom_files(folder);
  std::vector<IndexedFile> files(paths.size());
  Phase phase("Looking through the export", paths.size());
  std::vector<Job> jobs;
  for (std::size_t i = 0; i < paths.size(); ++i) {
    jobs.emplace_back([&, i] {
      files[i] = index_file(paths[i]);
      phase.step();
    });
  }
  side_by_side(jobs);

  ExportIndex index{folder, {}, {}, {}, {}};
  std::set<std::pair<std::string, std::size_t>> seen;
  for (IndexedFile& file : files) {
    if (!seen.insert(file.identity).second) continue;
    std::visit([&](auto& object) { add_object(std::move(object), index); }, file.object);
  }
  for (ExportedDose& dose : index.doses) {
    if (dose.is_plane && dose.paths.size() == 1 && dose.unusable.empty())
      dose.unusable = "has only one plane";
  }
  return index;
}

}  // namespace voxgray
