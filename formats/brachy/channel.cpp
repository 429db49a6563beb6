#include "formats/brachy/channel.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "geometry/limits.hpp"
#include "geometry/solid_scene.hpp"

namespace voxgray {
namespace {

constexpr DicomTag kRoiContours{0x3006, 0x0039, "ROIContourSequence"};
constexpr DicomTag kContours{0x3006, 0x0040, "ContourSequence"};
constexpr DicomTag kContourType{0x3006, 0x0042, "ContourGeometricType"};
constexpr DicomTag kContourData{0x3006, 0x0050, "ContourData"};
constexpr DicomTag kPointCount{0x300A, 0x0110, "NumberOfControlPoints"};
constexpr DicomTag kChannelTime{0x300A, 0x0286, "ChannelTotalTime"};
constexpr DicomTag kFinalWeight{0x300A, 0x02C8, "FinalCumulativeTimeWeight"};
constexpr DicomTag kRelativePosition{0x300A, 0x02D2, "ControlPointRelativePosition"};
constexpr DicomTag kPointPosition{0x300A, 0x02D4, "ControlPoint3DPosition"};
constexpr DicomTag kTimeWeight{0x300A, 0x02D6, "CumulativeTimeWeight"};
constexpr DicomTag kOrientation{0x300A, 0x0412, "ControlPointOrientation"};
constexpr DicomTag kPrivateStructureSet{0x300F, 0x0000, "Oncentra's structure set"};

constexpr double kSamePosition = 0.05;  // mm

struct BrachyPoint {
  Vec3d position;
  std::optional<double> from_tip;  // mm along the channel
  std::optional<Vec3d> direction;
  double weight = 0;  // cumulative
};

/// A point that repeats the last one's place along the channel need not repeat its position.
std::vector<BrachyPoint> read_brachy_points(const DicomElements& channel) {
  const std::vector<DicomElements> items = channel.items(dicom::kBrachyControlPoints);
  if (items.size() > 2 * ChannelStop::kMaxCount)
    channel.fail(dicom::kBrachyControlPoints,
                 fmt::format("at most {} control points", 2 * ChannelStop::kMaxCount));
  if (channel.optional_number(kPointCount) > static_cast<double>(items.size()))
    channel.fail(kPointCount, fmt::format("the {} that the channel has; a dwell is lost", items.size()));
  std::vector<BrachyPoint> points;
  for (const DicomElements& item : items) {
    BrachyPoint point{
        {}, item.optional_number(kRelativePosition), {}, item.optional_number(kTimeWeight).value_or(0)};
    if (!item.has(kPointPosition) && !points.empty() && point.from_tip == points.back().from_tip) {
      point.position = points.back().position;
    } else {
      const std::vector<double> place = item.numbers(kPointPosition, 3);
      point.position = {place[0], place[1], place[2]};
      if (norm(point.position) > kCoordinateRange.max) item.fail(kPointPosition, "a point within 100 m");
    }
    if (const std::vector<double> way = item.floats(kOrientation); !way.empty()) {
      if (way.size() != 3) item.fail(kOrientation, "three numbers");
      if (const Vec3d direction{way[0], way[1], way[2]}; norm(direction) > 0) point.direction = direction;
    }
    points.push_back(point);
  }
  return points;
}

/// Along the line through the places before and after it. A place far beyond the nearest one, behind a gap in
/// a curved applicator, is left out.
std::optional<Vec3d> direction_by_neighbours(const BrachyPoint& own, std::span<const BrachyPoint> points) {
  if (!own.from_tip) return std::nullopt;
  Vec3d ahead = own.position, behind = own.position;
  double to_ahead = HUGE_VAL, to_behind = HUGE_VAL;
  for (const BrachyPoint& other : points) {
    if (!other.from_tip || *other.from_tip == *own.from_tip ||
        norm(other.position - own.position) < kSamePosition)
      continue;
    const bool is_ahead = *other.from_tip < *own.from_tip;
    double& nearest = is_ahead ? to_ahead : to_behind;
    if (const double gap = std::abs(*other.from_tip - *own.from_tip); gap < nearest) {
      nearest = gap;
      (is_ahead ? ahead : behind) = other.position;
    }
  }
  constexpr double kFarGap = 2.5;
  if (to_ahead > kFarGap * to_behind) ahead = own.position;
  if (to_behind > kFarGap * to_ahead) behind = own.position;
  if (norm(ahead - behind) < kSamePosition) return std::nullopt;
  return ahead - behind;
}

/// Along the catheter that passes through it. Its tip is the end whose distance better fits the relative
/// position.
std::optional<Vec3d> direction_by_catheter(const BrachyPoint& own, std::span<const Catheter> catheters) {
  double nearest = 1;  // mm; a catheter that is farther off is another channel's
  std::optional<Vec3d> direction;
  for (const Catheter& catheter : catheters) {
    double length = 0, to_own = 0;
    std::optional<Vec3d> along;
    for (std::size_t i = 1; i < catheter.size(); ++i) {
      const Vec3d piece = catheter[i] - catheter[i - 1];
      const double miss = Rod{catheter[i - 1], catheter[i]}.distance_from_axis(own.position);
      if (miss < nearest && norm(piece) > 0) {
        nearest = miss;
        along = piece;
        to_own = length + norm(own.position - catheter[i - 1]);
      }
      length += norm(piece);
    }
    const double from_tip = own.from_tip.value_or(0);
    if (along)
      direction = (std::abs(length - to_own - from_tip) <= std::abs(to_own - from_tip) ? 1.0 : -1.0) * *along;
  }
  return direction;
}

void add_directions(std::vector<BrachyPoint>& points, std::span<const Catheter> catheters) {
  for (std::size_t i = 0; i < points.size(); ++i) {
    BrachyPoint& point = points[i];
    for (const std::size_t twin : {i - 1, i + 1}) {  // a dwell's other control point may state it
      if (!point.direction && twin < points.size() &&
          norm(points[twin].position - point.position) < kSamePosition)
        point.direction = points[twin].direction;
    }
    if (!point.direction) point.direction = direction_by_neighbours(point, points);
    if (!point.direction) point.direction = direction_by_catheter(point, catheters);
  }
}

/// The standard has one seed to a channel, but planning systems also write a needle with all its seeds as
/// one.
std::vector<ChannelStop> seeds_of(const DicomElements& channel, std::span<const BrachyPoint> points,
                                  bool has_weights) {
  std::vector<ChannelStop> seeds;
  std::vector<double> weights;
  for (std::size_t first = 0, last = 0; first < points.size(); first = last = last + 1) {
    while (last + 1 < points.size() &&
           norm(points[last + 1].position - points[first].position) < kSamePosition)
      ++last;
    const double weight = last > first && has_weights ? points[last].weight - points[first].weight : 1;
    if (weight <= 0) continue;  // an empty place
    seeds.push_back({points[first].position, points[first].direction});
    weights.push_back(weight);
  }
  if (!weights.empty() && std::ranges::min(weights) < 0.99 * std::ranges::max(weights))
    channel.fail(dicom::kBrachyControlPoints, "the same time weight for each seed of a permanent implant");
  return seeds;
}

/// Some planning systems begin each dwell's weights anew at zero. So only what the weight gains counts, and
/// all the gains must add up to the final weight.
std::vector<ChannelStop> dwells_of(const DicomElements& channel, std::span<const BrachyPoint> points) {
  const double seconds = channel.number(kChannelTime);
  if (!(seconds >= 0 && seconds <= 1e9)) channel.fail(kChannelTime, "0 to 1e9 seconds");
  const double final_weight = channel.number(kFinalWeight);
  std::vector<ChannelStop> dwells;
  double gained = 0;
  for (std::size_t i = 1; i < points.size() && final_weight > 0; ++i) {
    const BrachyPoint &from = points[i - 1], &to = points[i];
    if (to.weight <= from.weight) continue;
    gained += to.weight - from.weight;
    const double way = norm(to.position - from.position);
    const int parts = std::max(static_cast<int>(std::ceil(way - kSamePosition)), 1);
    if (dwells.size() + parts > ChannelStop::kMaxCount)
      channel.fail(dicom::kBrachyControlPoints,
                   fmt::format("at most {} dwells, or mm of a moving source", ChannelStop::kMaxCount));
    for (int part = 0; part < parts; ++part) {
      const double place = (part + 0.5) / parts;
      dwells.push_back({from.position + place * (to.position - from.position),
                        (place < 0.5 ? from : to).direction,
                        seconds * (to.weight - from.weight) / (final_weight * parts)});
    }
  }
  if (dwells.empty() || std::abs(gained - final_weight) > 1e-3 * final_weight)
    channel.fail(kFinalWeight,
                 fmt::format("a weight above zero, and the {:g} that the control points add up to", gained));
  return dwells;
}

}  // namespace

std::vector<Catheter> read_private_catheters(const DicomElements& plan) {
  const std::optional<DicomTag> tag = plan.find_private("NUCLETRON", kPrivateStructureSet);
  std::vector<Catheter> catheters;
  for (const DicomElements& set : tag ? plan.items(*tag) : std::vector<DicomElements>{}) {
    for (const DicomElements& roi : set.items(kRoiContours)) {
      for (const DicomElements& contour : roi.items(kContours)) {
        if (!contour.text(kContourType).starts_with("OPEN")) continue;
        const std::vector<double> numbers = contour.numbers(kContourData);
        Catheter& catheter = catheters.emplace_back();
        for (std::size_t i = 2; i < numbers.size(); i += 3)
          catheter.push_back({numbers[i - 2], numbers[i - 1], numbers[i]});
      }
    }
  }
  return catheters;
}

bool has_time_weights(const DicomElements& channel) {
  return std::ranges::any_of(channel.items(dicom::kBrachyControlPoints), [](const DicomElements& point) {
    return point.optional_number(kTimeWeight) > 0.0;
  });
}

std::vector<ChannelStop> read_stops(const DicomElements& channel, const ChannelContext& context) {
  // An unused channel need not have positions.
  const bool has_no_time = channel.optional_number(kChannelTime) == 0.0;
  const bool lacks_weights = context.has_weights && !has_time_weights(channel);
  if (has_no_time && (!context.is_permanent || lacks_weights)) return {};
  if (context.is_permanent && lacks_weights && !channel.items(dicom::kBrachyControlPoints).empty())
    channel.fail(dicom::kBrachyControlPoints,
                 "time weights as in the other channels, or a ChannelTotalTime of 0 if it has no seed");
  std::vector<BrachyPoint> points = read_brachy_points(channel);
  add_directions(points, context.catheters);
  return context.is_permanent ? seeds_of(channel, points, context.has_weights) : dwells_of(channel, points);
}

}  // namespace voxgray
