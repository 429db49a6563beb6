#include "formats/emission/emission_times.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <regex>
#include <string>
#include <vector>

#include "analysis/time_activity.hpp"
#include "formats/emission/emission_tags.hpp"
#include "formats/text/plain_numbers.hpp"

namespace voxgray {
namespace {

constexpr DicomTag kSeriesDate{0x0008, 0x0021, "SeriesDate"};
constexpr DicomTag kSeriesTime{0x0008, 0x0031, "SeriesTime"};
constexpr DicomTag kAcquisitionDate{0x0008, 0x0022, "AcquisitionDate"};
constexpr DicomTag kAcquisitionTime{0x0008, 0x0032, "AcquisitionTime"};
constexpr DicomTag kAcquisitionDateTime{0x0008, 0x002A, "AcquisitionDateTime"};
constexpr DicomTag kTimeZone{0x0008, 0x0201, "TimezoneOffsetFromUTC"};
constexpr DicomTag kGeScanDateTime{0x0009, 0x100D, "GE's scan date and time"};
constexpr DicomTag kAdministrationTime{0x0018, 0x1072, "RadiopharmaceuticalStartTime"};
constexpr DicomTag kAdministrationDateTime{0x0018, 0x1078, "RadiopharmaceuticalStartDateTime"};
constexpr DicomTag kFrameDuration{0x0018, 0x1242, "ActualFrameDuration"};
constexpr DicomTag kFrameDateTime{0x0018, 0x9074, "FrameAcquisitionDateTime"};
constexpr DicomTag kEnhancedFrameDuration{0x0018, 0x9220, "FrameAcquisitionDuration"};
constexpr DicomTag kCorrectionDateTime{0x0018, 0x9701, "DecayCorrectionDateTime"};
constexpr DicomTag kDecayCorrected{0x0018, 0x9758, "DecayCorrected"};
constexpr DicomTag kFrameReferenceTime{0x0054, 0x1300, "FrameReferenceTime"};

constexpr double kSecondsInDay = 86'400;
/// A scan this long after the administration would be empty, so an anonymiser must have changed only one of
/// the dates. The days apply if the half-life is unknown. Both are judgements.
constexpr double kMostHalfLives = 20, kMostDays = 100;
/// With a half-life under this, less than 2 % is left after a day, so the scan must be within a day of the
/// administration.
constexpr double kShortHalfLife = 4 * 3600;
/// A time further than this from a series' first acquisition is not taken for its start. A judgement.
constexpr double kMostFromAcquisition = 4 * 3600;
/// A dynamic scan may start this many s before the injection.
constexpr double kMostBeforeInjection = 600;

/// The offset in s of a time zone such as "+0130".
double zone_offset(const std::string& zone) {
  return (zone[0] == '-' ? -1 : 1) *
         (3600 * std::stod(zone.substr(1, 2)) + 60 * std::stod(zone.substr(3, 2)));
}

/// Takes YYYYMMDDHHMM[SS[.F]][&ZZXX] (PS3.5, 6.2), also with the dots and colons of older files. Nothing for
/// other text, such as an anonymiser leaves.
std::optional<double> parse_clock(const std::string& text, const DicomElements& file) {
  static const std::regex form(
      R"((\d{4})\.?(\d\d)\.?(\d\d)(\d\d):?(\d\d):?(\d\d(?:\.\d{0,9})?)?([+-]\d{4})?)");
  static const std::regex zone_form(R"([+-]\d{4})");
  std::smatch parts;
  if (!std::regex_match(text, parts, form)) return std::nullopt;
  const auto part = [&](std::size_t i) { return std::stoi(parts[i]); };
  const std::chrono::year_month_day date = std::chrono::year(part(1)) / part(2) / part(3);
  if (!date.ok() || part(4) > 23 || part(5) > 59) return std::nullopt;
  const auto days = static_cast<double>(std::chrono::sys_days(date).time_since_epoch().count());
  const PlainNumbers plain_numbers;
  double clock =
      kSecondsInDay * days + 3600 * part(4) + 60 * part(5) + (parts[6].matched ? std::stod(parts[6]) : 0);
  if (const std::string zone = file.text(kTimeZone); parts[7].matched && std::regex_match(zone, zone_form))
    clock += zone_offset(zone) - zone_offset(parts[7]);
  return clock;
}

std::optional<double> read_clock(const DicomFrame& frame, const DicomTag& date, const DicomTag& time) {
  const std::string day = emission::text_of(date, frame);
  return day.empty() ? std::nullopt : parse_clock(day + emission::text_of(time, frame), frame.file());
}

/// The moment that START stands for in a classic PET, by QIBA's pseudo-code for SUV. It is the time of the
/// series, unless a later processing has overwritten that. It is then GE's private scan time, or else the
/// first acquisition.
std::optional<double> start_of_series(const DicomFrame& frame, std::optional<double> acquisition) {
  const std::optional<double> series = read_clock(frame, kSeriesDate, kSeriesTime);
  if (series && (!acquisition || (*series <= *acquisition && *acquisition - *series < kMostFromAcquisition)))
    return series;
  if (const std::optional<DicomTag> tag = frame.file().find_private("GEMS_PETD_01", kGeScanDateTime)) {
    const std::optional<double> own = parse_clock(frame.file().text(*tag), frame.file());
    if (own && acquisition && std::abs(*own - *acquisition) < kMostFromAcquisition) return own;
  }
  return acquisition;
}

/// Sets the time from the administration to the scan. If the administration has no date, or one that cannot
/// be right, only the times of day are used, and the result is under a day.
void find_administration(const DicomElements& file, std::optional<double> half_life, ScanTimes& times) {
  const std::vector<DicomElements> drugs = file.items(emission::kRadiopharmaceuticals);
  if (drugs.empty() || !times.clock) return;
  std::optional<double> given = parse_clock(drugs[0].text(kAdministrationDateTime), file);
  if (given) {
    const double elapsed = *times.clock - *given;
    if (elapsed >= 0 && elapsed <= (half_life ? kMostHalfLives * *half_life : kMostDays * kSecondsInDay)) {
      times.since_administration = elapsed;
      return;
    }
  } else {
    given = parse_clock("19700101" + drugs[0].text(kAdministrationTime), file);
  }
  if (!given) return;
  const double elapsed = *times.clock - *given;
  const double whole_days = std::floor((elapsed + kMostBeforeInjection) / kSecondsInDay);
  const double past_whole_days = elapsed - kSecondsInDay * whole_days;
  times.since_administration = std::max(past_whole_days, 0.0);
  times.but_for_days = !half_life || *half_life > kShortHalfLife;
}

/// Corrects uncorrected slices to the start of the scan, by the factor in the header. Some scanners give
/// every slice the same start, and tell the bed positions apart only by FrameReferenceTime.
void correct_each_slice(const DicomElements& file, std::span<const FrameTiming> timings, double rate,
                        std::span<float> values) {
  for (const FrameTiming& timing : timings) {
    if (!timing.start)
      file.fail(is_enhanced(file) ? kFrameDateTime : kAcquisitionTime,
                "each slice's date and time, to correct for decay");
    if (!(timing.duration > 0.0))
      file.fail(is_enhanced(file) ? kEnhancedFrameDuration : kFrameDuration,
                "a positive time in each slice, to correct for decay");
  }
  const auto [first, last] = std::ranges::minmax(timings, {}, &FrameTiming::start);
  const double first_reference = std::ranges::min(timings, {}, &FrameTiming::reference).reference;
  const std::size_t pixels = values.size() / timings.size();
  for (std::size_t i = 0; i < timings.size(); ++i) {
    const FrameTiming& timing = timings[i];
    const double delay =
        first.start < last.start ? *timing.start - *first.start : timing.reference - first_reference;
    const double factor =
        std::exp(rate * delay) * *timing.duration / decays_per_becquerel(rate, timing.duration);
    for (float& value : values.subspan(i * pixels, pixels)) value = static_cast<float>(value * factor);
  }
}

/// For an enhanced PET, which names the moment that it is corrected to. Unless that is the administration or
/// the start of the scan, this moves the values to that start.
void correct_from_named_moment(const DicomElements& file, std::optional<double> half_life, ScanTimes& times,
                               std::span<float> values) {
  const std::optional<double> moment = parse_clock(file.text(kCorrectionDateTime), file);
  if (!moment) file.fail(kCorrectionDateTime, "the date and time that the values are corrected to");
  if (!times.clock) {
    times.clock = moment;
    find_administration(file, half_life, times);
  }
  const double lead = *times.clock - *moment;
  const bool is_administration =
      times.since_administration && std::abs(lead - *times.since_administration) <= 1;
  times.corrected_to = is_administration ? DecayReference::kAdministration : DecayReference::kScan;
  if (is_administration || lead == 0) return;
  if (!half_life || std::abs(lead) > std::min(kMostHalfLives * *half_life, kMostDays * kSecondsInDay))
    file.fail(kCorrectionDateTime,
              "the administration, the start of the scan, or a moment near it and a half-life");
  const auto factor = static_cast<float>(std::exp(-decay_rate(*half_life) * lead));
  for (float& value : values) value *= factor;
}

}  // namespace

FrameTiming FrameTiming::read(const DicomFrame& frame) {
  const DicomElements content = frame.group(dicom::kFrameContent);
  FrameTiming timing;
  timing.start = parse_clock(content.text(kFrameDateTime), frame.file());
  if (!timing.start) timing.start = read_clock(frame, kAcquisitionDate, kAcquisitionTime);
  if (!timing.start) timing.start = parse_clock(frame.file().text(kAcquisitionDateTime), frame.file());
  const auto number = [&](const DicomTag& tag) {
    return emission::holder_of(tag, frame).optional_number(tag);
  };
  timing.reference = number(kFrameReferenceTime).value_or(0) / 1000;
  timing.duration =
      content.has(kEnhancedFrameDuration) ? content.real(kEnhancedFrameDuration) : number(kFrameDuration);
  if (timing.duration) *timing.duration /= 1000;
  return timing;
}

ScanTimes settle_scan_times(const DicomFrame& frame, std::span<const FrameTiming> timings,
                            std::optional<double> half_life, std::span<float> values) {
  const DicomElements& file = frame.file();
  std::string correction = emission::text_of(emission::kDecayCorrection, frame);
  if (file.text(kDecayCorrected) == "NO") correction = "NONE";
  ScanTimes times;
  for (const FrameTiming& timing : timings) {
    if (timing.start && (!times.clock || timing.start < times.clock)) times.clock = timing.start;
  }
  if (correction == "START" && file.text(dicom::kModality) == "PT")
    times.clock = start_of_series(frame, times.clock);
  find_administration(file, half_life, times);

  if (correction == "START" || correction == "NONE") {
    times.corrected_to = DecayReference::kScan;
  } else if (correction == "ADMIN") {
    times.corrected_to = DecayReference::kAdministration;
  } else if (!correction.empty()) {
    emission::holder_of(emission::kDecayCorrection, frame)
        .fail(emission::kDecayCorrection, "START, ADMIN or NONE");
  } else if (file.text(kDecayCorrected) == "YES") {
    correct_from_named_moment(file, half_life, times, values);
  }
  if (correction == "NONE" && timings.size() > 1) {
    if (!half_life)
      file.fail(emission::kHalfLife, "a half-life, since the slices are not corrected for decay");
    correct_each_slice(file, timings, decay_rate(*half_life), values);
  }
  return times;
}

}  // namespace voxgray
