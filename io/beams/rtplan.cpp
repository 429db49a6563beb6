#include "io/beams/rtplan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/errors.hpp"
#include "io/beams/control_points.hpp"
#include "io/input_names.hpp"
#include "io/rt/rtdose_terms.hpp"

namespace voxgray {
namespace {

constexpr DicomTag kPatientPosition{0x0018, 0x5100, "PatientPosition"};
constexpr DicomTag kFluenceModes{0x3002, 0x0050, "PrimaryFluenceModeSequence"};
constexpr DicomTag kFluenceMode{0x3002, 0x0051, "FluenceMode"};
constexpr DicomTag kFluenceModeId{0x3002, 0x0052, "FluenceModeID"};
constexpr DicomTag kFractionGroups{0x300A, 0x0070, "FractionGroupSequence"};
constexpr DicomTag kGroupNumber{0x300A, 0x0071, "FractionGroupNumber"};
constexpr DicomTag kFractions{0x300A, 0x0078, "NumberOfFractionsPlanned"};
constexpr DicomTag kBeamMeterset{0x300A, 0x0086, "BeamMeterset"};
constexpr DicomTag kBeams{0x300A, 0x00B0, "BeamSequence"};
constexpr DicomTag kDosimeterUnit{0x300A, 0x00B3, "PrimaryDosimeterUnit"};
constexpr DicomTag kAxisDistance{0x300A, 0x00B4, "SourceAxisDistance"};
constexpr DicomTag kBeamNumber{0x300A, 0x00C0, "BeamNumber"};
constexpr DicomTag kBeamName{0x300A, 0x00C2, "BeamName"};
constexpr DicomTag kRadiationType{0x300A, 0x00C6, "RadiationType"};
constexpr DicomTag kDeliveryType{0x300A, 0x00CE, "TreatmentDeliveryType"};
constexpr DicomTag kBolusCount{0x300A, 0x00ED, "NumberOfBoli"};
constexpr DicomTag kSetups{0x300A, 0x0180, "PatientSetupSequence"};
constexpr DicomTag kSetupNumber{0x300A, 0x0182, "PatientSetupNumber"};
constexpr DicomTag kBrachySetups{0x300A, 0x0230, "ApplicationSetupSequence"};
constexpr DicomTag kIonBeams{0x300A, 0x03A2, "IonBeamSequence"};
constexpr DicomTag kReferencedSetup{0x300C, 0x006A, "ReferencedPatientSetupNumber"};
constexpr DicomTag kReferencedBoluses{0x300C, 0x00B0, "ReferencedBolusSequence"};
constexpr std::size_t kMaxBeams = 1000;

struct Accessory {
  std::string_view name;
  DicomTag sequence;
  std::optional<DicomTag> count;
};

constexpr std::array kAccessories{
    Accessory{"a wedge", {0x300A, 0x00D1, "WedgeSequence"}, DicomTag{0x300A, 0x00D0, "NumberOfWedges"}},
    Accessory{"a compensator",
              {0x300A, 0x00E3, "CompensatorSequence"},
              DicomTag{0x300A, 0x00E0, "NumberOfCompensators"}},
    Accessory{"a block", {0x300A, 0x00F4, "BlockSequence"}, DicomTag{0x300A, 0x00F0, "NumberOfBlocks"}},
    Accessory{"an applicator", {0x300A, 0x0107, "ApplicatorSequence"}, std::nullopt},
    Accessory{"a tray or other accessory", {0x300A, 0x0420, "GeneralAccessorySequence"}, std::nullopt},
    Accessory{"an enhanced or two-layer MLC",
              {0x3008, 0x00A1, "EnhancedRTBeamLimitingDeviceSequence"},
              std::nullopt}};

int whole_number_of(const DicomElements& item, const DicomTag& tag) {
  const double number = item.number(tag);
  if (number != std::round(number) || std::abs(number) > 2e9) item.fail(tag, "a whole number");
  return static_cast<int>(number);
}

bool is_flattened(const DicomElements& beam) {
  const std::vector<DicomElements> modes = beam.items(kFluenceModes);
  if (modes.empty() || modes[0].text(kFluenceMode) == "STANDARD") return true;
  if (modes[0].text(kFluenceModeId) != "FFF")
    modes[0].fail(kFluenceModeId, "FFF; no other special fluence is modelled");
  return false;
}

}  // namespace

RtPlan::RtPlan(const std::filesystem::path& path) : file_(DicomElements::open(path)) {
  if (file_.text(dicom::kModality) != "RTPLAN") file_.fail(dicom::kModality, "RTPLAN");
  for (const auto& [tag, what] :
       {std::pair{kIonBeams, "ion beams"}, {kBrachySetups, "brachytherapy sources"}}) {
    if (!file_.items(tag).empty())
      throw InputError(fmt::format("{}: the plan has {}, which are not modelled; expected photon beams",
                                   file_.file_name(), what));
  }
  if (file_.items(kBeams).size() > kMaxBeams) file_.fail(kBeams, fmt::format("at most {} beams", kMaxBeams));
}

std::vector<int> RtPlan::group_numbers() const {
  std::vector<int> numbers;
  for (const DicomElements& group : file_.items(kFractionGroups))
    numbers.push_back(whole_number_of(group, kGroupNumber));
  if (numbers.empty()) file_.fail(kFractionGroups, "a fraction group, which holds the monitor units");
  return numbers;
}

FractionGroup RtPlan::group(int number) const {
  const std::vector<int> numbers = group_numbers();
  const DicomElements item =
      file_.items(kFractionGroups).at(std::ranges::find(numbers, number) - numbers.begin());
  FractionGroup group{number, item.has(kFractions) ? whole_number_of(item, kFractions) : 0, {}, {}};
  for (const DicomElements& reference : item.items(dicom::kReferencedBeams)) {
    BeamLabel label{whole_number_of(reference, dicom::kReferencedBeamNumber), {}};
    if (std::ranges::count(group.beams, label.number, &BeamLabel::number) > 0)
      reference.fail(dicom::kReferencedBeamNumber, "each beam once");
    const DicomElements beam = beam_item(label.number);
    label.name = beam.utf8(kBeamName);
    const std::string type = beam.utf8(kDeliveryType);
    const bool treats = type.empty() || type == "TREATMENT";
    if (!treats && type != "SETUP" && !type.ends_with("PORTFILM"))
      beam.fail(kDeliveryType, "TREATMENT, SETUP or a port film");
    if (treats) label.meterset = reference.number(kBeamMeterset);
    if (label.meterset < 0 || label.meterset > 1e6) reference.fail(kBeamMeterset, "0 to 1000000 MU");
    if (label.meterset > 0) {
      group.beams.push_back(label);
    } else if (type != "SETUP") {
      group.skipped.push_back(fmt::format("beam {} {:?} is left out: it {}", label.number, label.name,
                                          treats ? "has no monitor units" : "is a port film"));
    }
  }
  if (group.beams.empty()) item.fail(dicom::kReferencedBeams, "a treatment beam with monitor units");
  return group;
}

RtBeam RtPlan::beam(const BeamLabel& label, std::optional<PatientPosition> position) const try {
  const DicomElements item = beam_item(label.number);
  if (item.text(kRadiationType) != "PHOTON") item.fail(kRadiationType, "PHOTON; no other beam is modelled");
  for (const auto& [name, sequence, count] : kAccessories) {
    if (!item.items(sequence).empty() || (count && item.optional_number(*count) > 0.0))
      throw InputError(fmt::format("{}: the beam has {}, which is not modelled", file_.file_name(), name));
  }
  if (item.has(kDosimeterUnit) && item.text(kDosimeterUnit) != "MU") item.fail(kDosimeterUnit, "MU");
  RtBeam beam;
  beam.axis_distance = item.optional_number(kAxisDistance).value_or(0);
  beam.flattened = is_flattened(item);
  beam.has_bolus = item.optional_number(kBolusCount) > 0.0 || !item.items(kReferencedBoluses).empty();
  beam.delivery.position = position ? *position : position_of(item);
  read_control_points(item, label.meterset, beam);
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
