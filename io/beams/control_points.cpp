#include "io/beams/control_points.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>

namespace voxgray {
namespace {

constexpr DicomTag kDevices{0x300A, 0x00B6, "BeamLimitingDeviceSequence"};
constexpr DicomTag kDeviceType{0x300A, 0x00B8, "RTBeamLimitingDeviceType"};
constexpr DicomTag kLeafBoundaries{0x300A, 0x00BE, "LeafPositionBoundaries"};
constexpr DicomTag kFinalWeight{0x300A, 0x010E, "FinalCumulativeMetersetWeight"};
constexpr DicomTag kPointCount{0x300A, 0x0110, "NumberOfControlPoints"};
constexpr DicomTag kControlPoints{0x300A, 0x0111, "ControlPointSequence"};
constexpr DicomTag kNominalEnergy{0x300A, 0x0114, "NominalBeamEnergy"};
constexpr DicomTag kDevicePositions{0x300A, 0x011A, "BeamLimitingDevicePositionSequence"};
constexpr DicomTag kLeafJawPositions{0x300A, 0x011C, "LeafJawPositions"};
constexpr DicomTag kGantryAngle{0x300A, 0x011E, "GantryAngle"};
constexpr DicomTag kGantryDirection{0x300A, 0x011F, "GantryRotationDirection"};
constexpr DicomTag kCollimatorAngle{0x300A, 0x0120, "BeamLimitingDeviceAngle"};
constexpr DicomTag kCouchAngle{0x300A, 0x0122, "PatientSupportAngle"};
constexpr DicomTag kEccentricAngle{0x300A, 0x0125, "TableTopEccentricAngle"};
constexpr DicomTag kIsocentre{0x300A, 0x012C, "IsocenterPosition"};
constexpr DicomTag kCumulativeWeight{0x300A, 0x0134, "CumulativeMetersetWeight"};
constexpr std::array kTilts{DicomTag{0x300A, 0x0140, "TableTopPitchAngle"},
                            DicomTag{0x300A, 0x0144, "TableTopRollAngle"},
                            DicomTag{0x300A, 0x014A, "GantryPitchAngle"}};
constexpr std::size_t kMaxControlPoints = 20'000;
constexpr double kSameAngle = 0.01;

/// "X", "Y" or "MLCX".
std::string device_of(const DicomElements& item) {
  std::string type = item.text(kDeviceType);
  if (type.starts_with("ASYM")) type.erase(0, 4);
  if (type != "X" && type != "Y" && type != "MLCX")
    item.fail(kDeviceType, "jaws, or one MLC whose leaves move along X; no other is modelled");
  return type;
}

/// Takes in one control point after another. Each says only what has changed.
class Machine {
 public:
  Machine(const DicomElements& item, std::size_t points, RtBeam& beam)
      : beam_(beam), is_one_step_(points == 2) {
    for (const DicomElements& device : item.items(kDevices)) {
      if (!devices_.insert(device_of(device)).second)
        device.fail(kDeviceType, "each kind once; a second layer is not modelled");
      if (device_of(device) != "MLCX") continue;
      beam.leaf_boundaries = device.numbers(kLeafBoundaries);
      if (beam.leaf_boundaries.size() < 2) device.fail(kLeafBoundaries, "the boundaries of the leaves");
    }
    if (devices_.empty()) item.fail(kDevices, "jaws or an MLC");
    now_.jaws = {-kWidestJaw, kWidestJaw, -kWidestJaw, kWidestJaw};
  }

  const ControlPoint& take(const DicomElements& point, double meterset) {
    check_fixed(point);
    turn_gantry(point, meterset > now_.meterset);
    for (const auto& [tag, angle] :
         {std::pair{kCollimatorAngle, &now_.collimator}, {kCouchAngle, &now_.couch}}) {
      if (first_ || point.has(tag)) *angle += std::remainder(point.number(tag) - *angle, 360);
    }
    std::set<std::string> moved;
    for (const DicomElements& device : point.items(kDevicePositions)) moved.insert(move(device));
    if (first_ && moved != devices_)
      point.fail(kDevicePositions, "a position for each of the beam's devices");
    now_.meterset = meterset;
    first_ = false;
    return now_;
  }

 private:
  void check_fixed(const DicomElements& point) {
    if (first_) beam_.nominal_energy = point.number(kNominalEnergy);
    if (point.optional_number(kNominalEnergy).value_or(beam_.nominal_energy) != beam_.nominal_energy)
      point.fail(kNominalEnergy, "one energy for the whole beam");
    if (first_ || point.has(kIsocentre)) {
      const std::vector<double> place = point.numbers(kIsocentre, 3);
      const Vec3d isocentre{place[0], place[1], place[2]};
      if (first_) beam_.delivery.isocentre = isocentre;
      if (norm(isocentre) > 1e5 || norm(isocentre - beam_.delivery.isocentre) > 0.01)
        point.fail(kIsocentre, "one isocentre for the whole beam, within 100 m");
    }
    const auto is_turned = [](double angle) { return !(std::abs(std::remainder(angle, 360)) < kSameAngle); };
    if (is_turned(point.optional_number(kEccentricAngle).value_or(0)))
      point.fail(kEccentricAngle, "0; it is not modelled");
    for (const DicomTag& tag : kTilts) {
      const std::vector<std::uint16_t> halves = point.words(tag);  // of a 32-bit float
      if (halves.size() == 2 && is_turned(std::bit_cast<float>(halves[0] | std::uint32_t{halves[1]} << 16)))
        point.fail(tag, "0; pitch and roll are not modelled");
    }
  }

  /// A direction holds from its control point on. Equal angles are a whole turn only in a beam of one step.
  void turn_gantry(const DicomElements& point, bool beam_on) {
    if (first_) {
      now_.gantry = std::remainder(point.number(kGantryAngle), 360);
    } else {
      double turn =
          std::remainder(point.optional_number(kGantryAngle).value_or(now_.gantry) - now_.gantry, 360);
      const bool still = std::abs(turn) < kSameAngle;
      if (sense_ == 0 && !still && beam_on)
        point.fail(kGantryAngle, "the angle before it, as the gantry has no direction");
      if (still ? is_one_step_ : turn * sense_ < 0) turn += 360 * sense_;
      if (std::abs(turn) > 270 && !is_one_step_ && beam_on)
        point.fail(kGantryAngle, "an angle that follows GantryRotationDirection");
      now_.gantry += turn;
    }
    if (!point.has(kGantryDirection)) return;
    const std::string direction = point.text(kGantryDirection);
    if (direction != "CW" && direction != "CC" && direction != "NONE")
      point.fail(kGantryDirection, "CW, CC or NONE");
    sense_ = direction == "NONE" ? 0 : (direction == "CW" ? 1 : -1);
  }

  std::string move(const DicomElements& device) {
    std::string type = device_of(device);
    if (!devices_.contains(type)) device.fail(kDeviceType, "one of the beam's BeamLimitingDeviceSequence");
    const std::size_t pairs = type == "MLCX" ? beam_.leaf_boundaries.size() - 1 : 1;
    const std::vector<double> positions = device.numbers(kLeafJawPositions, 2 * pairs);
    for (std::size_t i = 0; i < pairs; ++i) {
      if (positions[i] > positions[pairs + i] + 0.1 || positions[i] < -1000 || positions[pairs + i] > 1000)
        device.fail(kLeafJawPositions, "pairs that do not overlap, in mm");
    }
    if (type == "MLCX") {
      now_.leaves = positions;
    } else {
      now_.jaws[type == "X" ? 0 : 2] = positions[0];
      now_.jaws[type == "X" ? 1 : 3] = std::max(positions[0], positions[1]);
    }
    return type;
  }

  RtBeam& beam_;
  bool is_one_step_;
  std::set<std::string> devices_;
  ControlPoint now_;
  int sense_ = 0;
  bool first_ = true;
};

}  // namespace

void read_control_points(const DicomElements& item, double meterset, RtBeam& beam) {
  const std::vector<DicomElements> points = item.items(kControlPoints);
  if (points.size() < 2 || points.size() > kMaxControlPoints)
    item.fail(kControlPoints, fmt::format("2 to {} control points", kMaxControlPoints));
  if (item.number(kPointCount) != static_cast<double>(points.size()))
    item.fail(kPointCount, fmt::format("the {} that there are", points.size()));
  const double last = points.back().number(kCumulativeWeight);
  if (!(last > 0) || std::abs(item.number(kFinalWeight) / last - 1) > 1e-4)
    item.fail(kFinalWeight, "the last control point's weight, above 0");

  Machine machine(item, points.size(), beam);
  double before = 0;
  for (const DicomElements& point : points) {
    const double weight = point.number(kCumulativeWeight);
    if (weight < before || (beam.delivery.points.empty() && weight != 0))
      point.fail(kCumulativeWeight, "weights that rise from 0");
    before = weight;
    beam.delivery.points.push_back(machine.take(point, meterset * weight / last));
  }
}

}  // namespace voxgray
