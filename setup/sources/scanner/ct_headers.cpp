#include "setup/sources/scanner/ct_headers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "core/errors.hpp"
#include "setup/sources/scanner/sweeps.hpp"

namespace voxgray {
namespace {

using HeaderValue = std::optional<double> SliceExposure::*;

class CtHeaders {
 public:
  explicit CtHeaders(std::span<const SliceExposure> slices) : slices_(slices) {}

  /// Each slice's, by z. `name` is the element's keyword.
  CurrentTable by_z(HeaderValue value, std::string_view name, const Quote& asked) {
    if (slices_.empty()) asked.fail("the value itself, as the phantom is no DICOM CT");
    std::map<double, double> rows;
    for (const SliceExposure& slice : slices_) {
      if (!(slice.*value))
        asked.fail(
            fmt::format("the value itself, as the CT's slice at z = {:g} mm states no {}", slice.z, name));
      rows[slice.z] = *(slice.*value);
    }
    is_used_ = true;
    CurrentTable table{.places = {}, .currents = {}, .quote = asked};
    for (const auto& [z, number] : rows) {
      table.places.push_back(z);
      table.currents.push_back(number);
    }
    return table;
  }

  /// The same in all slices.
  double one(HeaderValue value, std::string_view name, Range range, const Quote& asked) {
    const auto [least, most] = std::ranges::minmax(by_z(value, name, asked).currents);
    if (most > 1.001 * least || least < range.min || most > range.max) {
      asked.fail(
          fmt::format("the value itself, as the CT's {} is from {:g} to {:g}, and not one from {:g} to {:g}",
                      name, least, most, range.min, range.max));
    }
    return least;
  }

  void fill(ScanNumber& number, HeaderValue value, std::string_view name, Range range) {
    if (!number.value) number.value = one(value, name, range, number.quote);
  }

  [[nodiscard]] bool is_used() const { return is_used_; }

 private:
  std::span<const SliceExposure> slices_;
  bool is_used_ = false;
};

/// A source that takes anything from the CT is meant to be the scan that made it.
void check_same_scan(const ScannerSource& source, const SliceExposure& slice, Warnings& warnings) {
  constexpr double kLeastTilt = 0.5, kVoltageMargin = 0.05;
  if (slice.tilt > kLeastTilt) {
    warnings.doubt(
        "other_scan",
        fmt::format(
            "{}: the CT was scanned with its gantry tilted by {:g} degrees, and this source's is upright",
            source.where, *slice.tilt));
  }
  const double voltage = 1000 * source.spectrum.edges.back();
  const bool is_line = source.spectrum.edges.front() == source.spectrum.edges.back();
  if (slice.voltage && !is_line && std::abs(voltage / *slice.voltage - 1) > kVoltageMargin) {
    warnings.doubt(
        "other_scan",
        fmt::format(
            "{}: the CT was scanned at {:g} kV, but the spectrum ends at {:g} keV; give that voltage's",
            source.where, *slice.voltage, voltage));
  }
}

}  // namespace

ScannerSource with_ct_headers(ScannerSource source, const PatientFindings& patient, Warnings& warnings) {
  using Path = ScannerSource::Path;
  CtHeaders headers(patient.exposures);
  headers.fill(source.source_distance, &SliceExposure::source_distance, "DistanceSourceToPatient",
               ScannerSource::kDistanceRange);
  if (source.path != Path::kConeBeam)
    headers.fill(source.collimation, &SliceExposure::collimation, "TotalCollimationWidth",
                 ScannerSource::kCollimationRange);
  if (source.path == Path::kHelical)
    headers.fill(source.pitch, &SliceExposure::pitch, "SpiralPitchFactor", ScannerSource::kPitchRange);
  if (!source.fan) {  // whose edges touch the circle in which data are collected
    const double distance = source.source_distance.value.value();
    const double diameter = headers.one(&SliceExposure::collection_diameter, "DataCollectionDiameter",
                                        {1, 1.9 * distance}, source.fan_quote);
    const double half = distance * std::tan(std::asin(diameter / (2 * distance)));
    source.fan = {-half, half};
  }
  if (std::exchange(source.current_from_ct, false))
    source.current_by_z =
        headers.by_z(&SliceExposure::tube_current, "XRayTubeCurrent", source.current_by_z.quote);
  if (source.ctdi_vol && !source.ctdi_vol->value)
    source.ctdi_vol->value =
        mean_along_scan(headers.by_z(&SliceExposure::ctdi_vol, "CTDIvol", source.ctdi_vol->quote), source);
  if (headers.is_used()) check_same_scan(source, patient.exposures.front(), warnings);
  return source;
}

}  // namespace voxgray
