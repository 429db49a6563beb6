#include "formats/plan/rtplan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "core/errors.hpp"
#include "formats/dose/rtdose_terms.hpp"
#include "formats/plan/accessories.hpp"
#include "formats/plan/control_points.hpp"
#include "formats/plan/fluence_mode.hpp"
#include "formats/plan/wedges.hpp"

namespace voxgray {
namespace {

constexpr DicomTag kManufacturer{0x0008, 0x0070, "Manufacturer"};
constexpr DicomTag kPatientPosition{0x0018, 0x5100, "PatientPosition"};
constexpr DicomTag kFractionGroups{0x300A, 0x0070, "FractionGroupSequence"};
constexpr DicomTag kGroupNumber{0x300A, 0x0071, "FractionGroupNumber"};
constexpr DicomTag kFractions{0x300A, 0x0078, "NumberOfFractionsPlanned"};
constexpr DicomTag kBeamCount{0x300A, 0x0080, "NumberOfBeams"};
constexpr DicomTag kBeamMeterset{0x300A, 0x0086, "BeamMeterset"};
constexpr DicomTag kBeams{0x300A, 0x00B0, "BeamSequence"};
constexpr DicomTag kMachineName{0x300A, 0x00B2, "TreatmentMachineName"};
constexpr DicomTag kDosimeterUnit{0x300A, 0x00B3, "PrimaryDosimeterUnit"};
constexpr DicomTag kAxisDistance{0x300A, 0x00B4, "SourceAxisDistance"};
constexpr DicomTag kBeamNumber{0x300A, 0x00C0, "BeamNumber"};
constexpr DicomTag kBeamName{0x300A, 0x00C2, "BeamName"};
constexpr DicomTag kRadiationType{0x300A, 0x00C6, "RadiationType"};
constexpr DicomTag kDeliveryType{0x300A, 0x00CE, "TreatmentDeliveryType"};
constexpr DicomTag kSetups{0x300A, 0x0180, "PatientSetupSequence"};
constexpr DicomTag kSetupNumber{0x300A, 0x0182, "PatientSetupNumber"};
constexpr DicomTag kBrachySetups{0x300A, 0x0230, "ApplicationSetupSequence"};
constexpr DicomTag kIonBeams{0x300A, 0x03A2, "IonBeamSequence"};
constexpr DicomTag kReferencedSetup{0x300C, 0x006A, "ReferencedPatientSetupNumber"};
constexpr std::size_t kMaxBeams = 1000;
constexpr std::size_t kMaxGroups = 100;

bool is_treatment_beam(const DicomElements& beam) {
  const std::string type = beam.text(kDeliveryType);
  return type.empty() || type == "TREATMENT";
}

}  // namespace

int whole_number_of(const DicomElements& item, const DicomTag& tag) {
  const double number = item.number(tag);
  if (number != std::round(number) || std::abs(number) > 2e9) item.fail(tag, "a whole number");
  return static_cast<int>(number);
}

RtPlan::RtPlan(const std::filesystem::path& path, bool of_first_release)
    : file_(DicomElements::open(path)), of_first_release_(of_first_release) {
  if (file_.text(dicom::kModality) != "RTPLAN") file_.fail(dicom::kModality, "RTPLAN");
  if (!file_.items(kIonBeams).empty())
    throw InputError(fmt::format("{}: the plan has ion beams, which are not modelled; expected photon beams",
                                 file_.file_name()));
  if (!file_.items(kBrachySetups).empty()) {
    throw InputError(fmt::format(
        "{}: the plan has brachytherapy sources, and no linac delivers those; leave out the key linac",
        file_.file_name()));
  }
  if (file_.items(kBeams).size() > kMaxBeams) file_.fail(kBeams, fmt::format("at most {} beams", kMaxBeams));
}

std::string RtPlan::structure_set_uid() const {
  const std::vector<DicomElements> sets = file_.items(dicom::kReferencedStructureSets);
  return sets.empty() ? "" : sets[0].text(dicom::kReferencedSopInstance);
}

std::vector<int> RtPlan::group_numbers() const {
  const std::vector<DicomElements> groups = file_.items(kFractionGroups);
  if (groups.empty() || groups.size() > kMaxGroups)
    file_.fail(kFractionGroups,
               fmt::format("1 to {} fraction groups, which hold the monitor units", kMaxGroups));
  std::vector<int> numbers;
  for (const DicomElements& group : groups) {
    const int number = whole_number_of(group, kGroupNumber);
    if (std::ranges::count(numbers, number) > 0 && !of_first_release_)
      group.fail(kGroupNumber, "each number once");
    numbers.push_back(number);
  }
  return numbers;
}

FractionGroup RtPlan::group(int number) const {
  const std::vector<int> numbers = group_numbers();
  const DicomElements item =
      file_.items(kFractionGroups).at(std::ranges::find(numbers, number) - numbers.begin());
  FractionGroup group{number, {}, {}, {}, {}};
  if (item.has(kFractions)) group.fractions = whole_number_of(item, kFractions);
  const std::vector<DicomElements> references = item.items(dicom::kReferencedBeams);
  if (!of_first_release_ && item.optional_number(kBeamCount) > static_cast<double>(references.size()) &&
      !ungrouped_beams().empty())
    item.fail(kBeamCount,
              fmt::format("the {} that the fraction group lists; a beam is lost", references.size()));

  for (const DicomElements& reference : references) {
    const int beam_number = whole_number_of(reference, dicom::kReferencedBeamNumber);
    if (std::ranges::count(group.beams, beam_number, &BeamLabel::number) > 0)
      reference.fail(dicom::kReferencedBeamNumber, "each beam once");
    const DicomElements beam = beam_item(beam_number);
    const std::string type = beam.utf8(kDeliveryType);
    if (type == "SETUP") continue;
    BeamLabel label{beam_number, beam.utf8(kBeamName),        0,
                    number,      group.fractions.value_or(0), beam.utf8(kMachineName)};
    const auto skip = [&](std::string_view reason) {
      group.skipped.push_back(
          fmt::format("beam {} {:?} is left out: it {}", label.number, label.name, reason));
    };
    if (type.ends_with("PORTFILM")) {
      skip("is a port film, and the dose is that of the treatment beams");
      continue;
    }
    label.meterset = reference.optional_number(kBeamMeterset).value_or(0);
    if (label.meterset < 0 || label.meterset > 1e6) reference.fail(kBeamMeterset, "0 to 1000000 MU");
    if (label.meterset > 0) {
      if (!is_treatment_beam(beam)) beam.fail(kDeliveryType, "TREATMENT, SETUP or a port film");
      group.beams.push_back(label);
    } else if (!reference.has(kBeamMeterset) && is_treatment_beam(beam) && has_meterset_weights(beam)) {
      group.unmetered.push_back(label);
    } else {
      skip("has no monitor units");
    }
  }
  return group;
}

std::vector<int> RtPlan::beam_numbers() const {
  std::vector<int> numbers;
  for (const DicomElements& beam : file_.items(kBeams)) numbers.push_back(whole_number_of(beam, kBeamNumber));
  return numbers;
}

std::vector<int> RtPlan::ungrouped_beams() const {
  if (of_first_release_) return {};
  std::set<int> grouped;
  for (const DicomElements& group : file_.items(kFractionGroups)) {
    for (const DicomElements& reference : group.items(dicom::kReferencedBeams))
      grouped.insert(whole_number_of(reference, dicom::kReferencedBeamNumber));
  }
  std::vector<int> numbers;
  for (const DicomElements& beam : file_.items(kBeams)) {
    const int number = whole_number_of(beam, kBeamNumber);
    if (!grouped.contains(number) && is_treatment_beam(beam) && has_meterset_weights(beam))
      numbers.push_back(number);
  }
  return numbers;
}

RtBeam RtPlan::beam(const BeamLabel& label, std::optional<PatientPosition> position) const try {
  const DicomElements item = beam_item(label.number);
  if (item.text(kRadiationType) != "PHOTON") item.fail(kRadiationType, "PHOTON; no other beam is modelled");
  RtBeam beam;
  read_accessories(item, of_first_release_, beam);
  if (item.has(kDosimeterUnit) && item.text(kDosimeterUnit) != "MU") item.fail(kDosimeterUnit, "MU");
  beam.axis_distance = item.optional_number(kAxisDistance).value_or(0);
  beam.manufacturer = item.utf8(kManufacturer);
  read_fluence_mode(item, of_first_release_, beam);
  beam.delivery.position = position ? *position : position_of(item);
  read_control_points(item, label.meterset, of_first_release_, beam);
  read_wedge(item, of_first_release_, beam);
  return beam;
} catch (const InputError& error) {
  throw InputError(fmt::format("{} (beam {} {:?})", error.what(), label.number, label.name));
}

DicomElements RtPlan::beam_item(int number) const {
  std::vector<DicomElements> beams = file_.items(kBeams);
  std::erase_if(beams,
                [&](const DicomElements& beam) { return whole_number_of(beam, kBeamNumber) != number; });
  if (beams.size() != 1)
    throw InputError(fmt::format("{}: the plan has {} beams with the number {}; expected one",
                                 file_.file_name(), beams.size(), number));
  return beams[0];
}

PatientPosition RtPlan::position_of(const DicomElements& beam) const {
  std::vector<DicomElements> setups = file_.items(kSetups);
  if (const auto wanted = beam.optional_number(kReferencedSetup))
    std::erase_if(setups,
                  [&](const DicomElements& setup) { return setup.optional_number(kSetupNumber) != wanted; });
  const auto differs = [&](const DicomElements& setup) {
    return setup.text(kPatientPosition) != setups[0].text(kPatientPosition);
  };
  if (setups.empty() || std::ranges::any_of(setups, differs))
    file_.fail(kSetups, "the beam's patient position; give one in placement");
  const auto* found = std::ranges::find(kPatientPositionNames, setups[0].text(kPatientPosition));
  if (found == kPatientPositionNames.end())
    setups[0].fail(kPatientPosition, fmt::format("one of {}", fmt::join(kPatientPositionNames, ", ")));
  return static_cast<PatientPosition>(found - kPatientPositionNames.begin());
}

}  // namespace voxgray
