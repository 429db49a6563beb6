#include "formats/brachy/brachy_plan.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/errors.hpp"
#include "formats/plan/rtplan.hpp"

namespace voxgray {
namespace {

constexpr DicomTag kModelName{0x0008, 0x1090, "ManufacturerModelName"};
constexpr DicomTag kDoseReferences{0x300A, 0x0010, "DoseReferenceSequence"};
constexpr DicomTag kReferenceNumber{0x300A, 0x0012, "DoseReferenceNumber"};
constexpr DicomTag kReferenceName{0x300A, 0x0016, "DoseReferenceDescription"};
constexpr DicomTag kReferencePoint{0x300A, 0x0018, "DoseReferencePointCoordinates"};
constexpr DicomTag kPrescription{0x300A, 0x0026, "TargetPrescriptionDose"};
constexpr DicomTag kFractionGroups{0x300A, 0x0070, "FractionGroupSequence"};
constexpr DicomTag kGroupNumber{0x300A, 0x0071, "FractionGroupNumber"};
constexpr DicomTag kFractions{0x300A, 0x0078, "NumberOfFractionsPlanned"};
constexpr DicomTag kSetupDose{0x300A, 0x00A4, "BrachyApplicationSetupDose"};
constexpr DicomTag kBeams{0x300A, 0x00B0, "BeamSequence"};
constexpr DicomTag kMachineName{0x300A, 0x00B2, "TreatmentMachineName"};
constexpr DicomTag kDoseCoefficient{0x300A, 0x010C, "CumulativeDoseReferenceCoefficient"};
constexpr DicomTag kTechnique{0x300A, 0x0200, "BrachyTreatmentTechnique"};
constexpr DicomTag kTreatmentType{0x300A, 0x0202, "BrachyTreatmentType"};
constexpr DicomTag kMachines{0x300A, 0x0206, "TreatmentMachineSequence"};
constexpr DicomTag kSources{0x300A, 0x0210, "SourceSequence"};
constexpr DicomTag kSourceNumber{0x300A, 0x0212, "SourceNumber"};
constexpr DicomTag kSourceModel{0x300A, 0x021B, "SourceModelID"};
constexpr DicomTag kSourceDescription{0x300A, 0x021C, "SourceDescription"};
constexpr DicomTag kIsotopeName{0x300A, 0x0226, "SourceIsotopeName"};
constexpr DicomTag kIsotopeHalfLife{0x300A, 0x0228, "SourceIsotopeHalfLife"};
constexpr DicomTag kStrengthUnits{0x300A, 0x0229, "SourceStrengthUnits"};
constexpr DicomTag kAirKermaRate{0x300A, 0x022A, "ReferenceAirKermaRate"};
constexpr DicomTag kSetups{0x300A, 0x0230, "ApplicationSetupSequence"};
constexpr DicomTag kSetupNumber{0x300A, 0x0234, "ApplicationSetupNumber"};
constexpr DicomTag kTotalAirKerma{0x300A, 0x0250, "TotalReferenceAirKerma"};
constexpr DicomTag kAccessories{0x300A, 0x0260, "BrachyAccessoryDeviceSequence"};
constexpr DicomTag kAccessoryType{0x300A, 0x0264, "BrachyAccessoryDeviceType"};
constexpr DicomTag kChannels{0x300A, 0x0280, "ChannelSequence"};
constexpr DicomTag kChannelNumber{0x300A, 0x0282, "ChannelNumber"};
constexpr DicomTag kPulses{0x300A, 0x028A, "NumberOfPulses"};
constexpr DicomTag kChannelShields{0x300A, 0x02B0, "ChannelShieldSequence"};
constexpr DicomTag kReferencedSetups{0x300C, 0x000A, "ReferencedBrachyApplicationSetupSequence"};
constexpr DicomTag kReferencedSetup{0x300C, 0x000C, "ReferencedBrachyApplicationSetupNumber"};
constexpr DicomTag kReferencedSource{0x300C, 0x000E, "ReferencedSourceNumber"};
constexpr DicomTag kReferencedReference{0x300C, 0x0051, "ReferencedDoseReferenceNumber"};
constexpr DicomTag kPointReferences{0x300C, 0x0055, "BrachyReferencedDoseReferenceSequence"};

/// An element's number, if it is above zero. Planning systems write zero for what they do not know.
std::optional<double> positive_number(const DicomElements& item, const DicomTag& tag) {
  const std::optional<double> number = item.optional_number(tag);
  return number > 0.0 ? number : std::nullopt;
}

std::map<int, BrachySource> read_brachy_sources(const DicomElements& file) {
  constexpr double kSecondsPerDay = 86400;
  std::map<int, BrachySource> sources;
  for (const DicomElements& item : file.items(kSources)) {
    if (item.has(kStrengthUnits) && item.text(kStrengthUnits) != "AIR_KERMA_RATE")
      item.fail(kStrengthUnits, "AIR_KERMA_RATE; sources of beta particles are not modelled");
    BrachySource source{item.number(kAirKermaRate),
                        positive_number(item, kIsotopeHalfLife),
                        {item.utf8(kSourceModel), item.utf8(kSourceDescription), item.utf8(kIsotopeName)}};
    if (!(source.air_kerma_strength > 0 && source.air_kerma_strength <= 1e7))
      item.fail(kAirKermaRate, "above 0 and up to 1e7 uGy/h at 1 m");
    if (source.half_life) *source.half_life *= kSecondsPerDay;
    for (const DicomElements& machine : file.items(kMachines))
      source.afterloader_names.insert(source.afterloader_names.end(),
                                      {machine.utf8(kModelName), machine.utf8(kMachineName)});
    std::erase(source.names, "");
    std::erase(source.afterloader_names, "");
    if (!sources.emplace(whole_number_of(item, kSourceNumber), source).second)
      item.fail(kSourceNumber, "each number once");
  }
  if (sources.empty()) file.fail(kSources, "the plan's sources");
  return sources;
}

BrachyChannel read_channel(const DicomElements& item, const BrachyPlan& plan, const ChannelContext& context) {
  BrachyChannel channel;
  channel.number = whole_number_of(item, kChannelNumber);
  const bool is_obvious = !item.has(kReferencedSource) && plan.sources.size() == 1;
  channel.source = is_obvious ? plan.sources.begin()->first : whole_number_of(item, kReferencedSource);
  if (!plan.sources.contains(channel.source))
    item.fail(kReferencedSource, "the number of one of the plan's sources");
  if (plan.type == "PDR") channel.pulses = whole_number_of(item, kPulses);
  if (channel.pulses < 1) item.fail(kPulses, "at least one pulse");
  try {
    channel.stops = read_stops(item, context);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{} (channel {})", error.what(), channel.number));
  }
  if (const std::vector<DicomElements> points = item.items(dicom::kBrachyControlPoints); !points.empty()) {
    for (const DicomElements& reference : points.back().items(kPointReferences)) {
      if (reference.has(kDoseCoefficient))
        channel.dose_coefficients[whole_number_of(reference, kReferencedReference)] =
            reference.number(kDoseCoefficient);
    }
  }
  return channel;
}

std::vector<ApplicationSetup> read_application_setups(const DicomElements& file, const BrachyPlan& plan) {
  ChannelContext context{.is_permanent = plan.is_permanent, .catheters = read_private_catheters(file)};
  for (const DicomElements& item : file.items(kSetups))
    context.has_weights |= std::ranges::any_of(item.items(kChannels), has_time_weights);
  std::vector<ApplicationSetup> setups;
  std::size_t stops = 0;
  for (const DicomElements& item : file.items(kSetups)) {
    ApplicationSetup setup{whole_number_of(item, kSetupNumber), {}, positive_number(item, kTotalAirKerma)};
    if (std::ranges::count(setups, setup.number, &ApplicationSetup::number) > 0)
      item.fail(kSetupNumber, "each number once");
    for (const DicomElements& accessory : item.items(kAccessories))
      setup.has_shield |= accessory.text(kAccessoryType) == "SHIELD";
    for (const DicomElements& channel : item.items(kChannels)) {
      setup.channels.push_back(read_channel(channel, plan, context));
      setup.has_shield |= !channel.items(kChannelShields).empty();
      stops += std::max<std::size_t>(setup.channels.back().stops.size(), 1);
      if (stops > ChannelStop::kMaxCount)
        item.fail(kChannels, fmt::format("at most {} dwells in all", ChannelStop::kMaxCount));
    }
    setups.push_back(std::move(setup));
  }
  return setups;
}

std::vector<BrachyGroup> read_brachy_groups(const DicomElements& file,
                                            std::span<const ApplicationSetup> setups) {
  std::vector<BrachyGroup> groups;
  for (const DicomElements& item : file.items(kFractionGroups)) {
    BrachyGroup group{whole_number_of(item, kGroupNumber), {}, {}};
    if (std::ranges::count(groups, group.number, &BrachyGroup::number) > 0)
      item.fail(kGroupNumber, "each number once");
    if (item.has(kFractions)) group.fractions = whole_number_of(item, kFractions);
    if (group.fractions.value_or(0) < 0) item.fail(kFractions, "no negative number");
    for (const DicomElements& reference : item.items(kReferencedSetups)) {
      const int number = whole_number_of(reference, kReferencedSetup);
      if (std::ranges::count(setups, number, &ApplicationSetup::number) == 0 ||
          !group.setups.emplace(number, positive_number(reference, kSetupDose)).second)
        reference.fail(kReferencedSetup, "each of the plan's application setups at most once");
    }
    groups.push_back(std::move(group));
  }
  return groups;
}

std::vector<DoseReference> read_dose_references(const DicomElements& file) {
  std::vector<DoseReference> references;
  for (const DicomElements& item : file.items(kDoseReferences)) {
    DoseReference& reference = references.emplace_back(DoseReference{whole_number_of(item, kReferenceNumber),
                                                                     item.utf8(kReferenceName),
                                                                     {},
                                                                     positive_number(item, kPrescription)});
    if (!item.has(kReferencePoint)) continue;
    const std::vector<double> point = item.numbers(kReferencePoint, 3);
    reference.point = {point[0], point[1], point[2]};
  }
  return references;
}

}  // namespace

bool is_brachy_plan(const DicomElements& file) {
  return !file.items(kSetups).empty();
}

BrachyPlan read_brachy_plan(const DicomElements& file) {
  if (!file.items(kBeams).empty()) file.fail(kBeams, "either beams or brachytherapy sources, not both");
  BrachyPlan plan;
  plan.uid = file.text(dicom::kSopInstanceUid);
  if (const auto sets = file.items(dicom::kReferencedStructureSets); !sets.empty())
    plan.structure_set_uid = sets[0].text(dicom::kReferencedSopInstance);
  plan.context = file.context();
  plan.type = file.utf8(kTreatmentType);
  plan.is_permanent = file.text(kTechnique) == "PERMANENT";
  plan.sources = read_brachy_sources(file);
  plan.setups = read_application_setups(file, plan);
  plan.groups = read_brachy_groups(file, plan.setups);
  plan.references = read_dose_references(file);
  return plan;
}

}  // namespace voxgray
