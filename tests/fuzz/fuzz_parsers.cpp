// libFuzzer targets for the parsers; VOXGRAY_FUZZ_TARGET names the one to run. A parser may throw InputError.
// Anything else is a finding, and so is a result that breaks what its callers rely on.
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>
#include <xxhash.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <map>
#include <stdexcept>

#include "core/errors.hpp"
#include "formats/ct/calibration_table.hpp"
#include "formats/ct/scan.hpp"
#include "formats/ct/tissue_table.hpp"
#include "formats/dose/egs_dose.hpp"
#include "formats/emission/emission_table.hpp"
#include "formats/files/files.hpp"
#include "formats/files/input_files.hpp"
#include "formats/registration/itk_transform_file.hpp"
#include "formats/spectrum/spectrum_file.hpp"
#include "formats/tank/factor_matrix.hpp"
#include "formats/text/json_node.hpp"
#include "input/case_json.hpp"
#include "input/input.hpp"
#include "input/tank/reading_table.hpp"
#include "input/tank/scan_curves.hpp"
#include "results/checkpoint/checkpoint.hpp"
#include "setup/setup.hpp"
#include "tests/fuzz/fuzz_dicom.hpp"

namespace voxgray {
namespace {

void require(bool holds) {
  if (!holds) throw std::logic_error("a parser accepted what it must not");
}

std::filesystem::path as_file(std::string_view bytes) {
  static const std::filesystem::path path = fmt::format("/proc/self/fd/{}", ::memfd_create("fuzzed", 0));
  write_text(path, bytes);
  return path;
}

bool all_finite(std::span<const float> values) {
  return std::ranges::all_of(values, [](float value) { return std::isfinite(value) && value >= 0; });
}

/// Making a large phantom is slow, and no fault.
bool is_large(const PatientCase& patient) {
  if (const ImagePhantom* ct = patient.image_phantom())
    return ct->image.array() != nullptr && ct->spacing &&
           std::min({ct->spacing->x, ct->spacing->y, ct->spacing->z}) < 1;
  return std::get<PaintedPhantom>(patient.phantom).grid.voxel_count() > 10'000;
}

/// Images that an input may name, so that the set-up of CTs, masks and activity is reached without files.
Arrays small_arrays() {
  const auto image = [](std::vector<float> values) {
    return std::make_shared<const StoredImage>(
        StoredImage{{2, 2, 2}, {}, {Vec3d{2, 0, 0}, Vec3d{0, 2, 0}, Vec3d{0, 0, 3}}, std::move(values), {}});
  };
  return {{"numbers", image({-1000, -700, -80, 0, 40, 300, 1500, 3071})},
          {"labels", image({0, 1, 1, 1, 2, 2, 1, 3})}};
}

void fuzz_input(std::string_view text) {
  // Without slashes, an input can name only what lies among the seeds.
  for (const std::string_view slash : {"/", "u002f", "u002F"}) {
    if (text.find(slash) != std::string_view::npos) return;
  }
  static const Arrays arrays = small_arrays();
  const Case asked = parse_case(text, SEED_FOLDER "/input/fuzzed.json", arrays);
  if (is_large(asked.patient)) return;
  const Setup setup = set_up(asked);
  require(!record_text(case_json(setup.resolved)).empty());
  const Problem& problem = setup.problem;
  require(problem.phantom->voxels.size() == problem.phantom->grid.voxel_count());
  require(std::ranges::max(problem.phantom->voxels) < problem.phantom->fills.size());
  for (const Fill& fill : problem.phantom->fills)
    require(fill.density > 0 && fill.material >= 0 && fill.material < std::ssize(problem.materials));
  require(!problem.sources.empty() && problem.histories > 0);
  for (const Source& source : problem.sources) require(source.weight > 0 && std::isfinite(source.weight));
}

void fuzz_3ddose(std::string_view bytes) {
  const DoseMap map = read_3ddose(as_file(bytes));
  require(map.dose.size() == map.edges.count() && all_finite(map.dose));
  require((map.sigma.empty() || map.sigma.size() == map.dose.size()) && all_finite(map.sigma));
}

void fuzz_egsphant(std::string_view bytes) {
  const Scan scan = read_egsphant(as_file(bytes));
  require(scan.values.size() == scan.lattice.voxel_count() && all_finite(scan.values));
  require(scan.media.size() == scan.values.size() &&
          std::ranges::max(scan.media) <= scan.medium_names.size());
}

void fuzz_dicom(std::string_view bytes) {
  fuzz_dicom_file(as_file(bytes));
}

void fuzz_calibration(std::string_view bytes) {
  std::vector<std::string> warnings;
  for (const CalibrationRow& row : read_calibration_table(as_file(bytes), warnings))
    require(std::isfinite(row.ct_number) &&
            (row.density ? *row.density > 0 || (row.counts_electrons && *row.density == 0)
                         : !row.material.empty()));
}

void fuzz_tissues(std::string_view bytes) {
  std::vector<std::string> warnings;
  for (const TissueRow& row : read_tissue_table(as_file(bytes), warnings))
    require(row.label >= 0 && row.density.value_or(1) > 0);
}

void fuzz_emissions(std::string_view bytes) {
  std::vector<std::string> warnings;
  Nuclide nuclide;
  read_emission_table(as_file(bytes), nuclide, warnings);
  require(std::isfinite(nuclide.heavy_energy()));
  for (const Emission& each : nuclide.emissions)
    require(each.low >= 0 && each.low <= each.high && each.high <= 50 && std::isfinite(each.yield));
}

void fuzz_spectrum(std::string_view bytes) {
  for (const auto& [low, high, weight] : read_spectrum_file(as_file(bytes), {.where = "spectrum"}))
    require(low <= high && weight >= 0);
}

void fuzz_transform(std::string_view bytes) {
  require(std::isfinite(norm(read_itk_transform(as_file(bytes)).shift)));
}

/// What the readers of measurements look at: the beam, and that there are leaves and a wedge.
Linac tank_head() {
  Linac head;
  head.nominal_energy = 6;
  head.mlc.emplace();
  head.wedges.emplace_back().angle = 60;
  return head;
}

void fuzz_scans(std::string_view bytes) {
  const Linac head = tank_head();
  const std::array choices{ScanChoice{as_file(bytes), "scans"}};
  ScanInput input;
  add_scan_curves(find_scans(choices, head, input.passed_over).front(), {}, head, "scans", input);
  for (const Curve& curve : input.curves) {
    require(curve.points.size() > 1 && std::ranges::max(curve.measured) > 0);
    for (const TankPoint& point : curve.points)
      require(std::isfinite(norm(point.place)) && point.place.z > 0);
  }
}

void fuzz_factor_matrix(std::string_view bytes) {
  for (const auto& [field, factor, where] : read_factor_matrix(as_file(bytes)))
    require(field[0] > 0 && field[1] > 0 && factor > 0);
}

void fuzz_readings(std::string_view bytes) {
  std::vector<std::string> warnings;
  for (const Curve& curve :
       read_curves(as_file(bytes), static_cast<Curve::Kind>(bytes.size() % 3), tank_head(), warnings))
    require(curve.points.size() > 1 && std::ranges::max(curve.measured) > 0);
}

/// An EGS file; or an IAEA header, a zero byte, and its records.
void fuzz_phase_space(std::string_view bytes) {
  static const StagingFolder folder(std::filesystem::temp_directory_path());
  const std::filesystem::path header = folder.path() / "a.IAEAheader";
  const std::size_t split = std::min(bytes.find('\0'), bytes.size());
  write_text(header, bytes.substr(0, split));
  write_text(folder.path() / "a.IAEAphsp", bytes.substr(std::min(split + 1, bytes.size())));
  const PhaseSpace file = scan_phase_space(bytes.starts_with("MODE") ? as_file(bytes) : header).file;
  ParticleGroups piece;
  file.read(0, file.groups, piece);
  require(piece.starts.size() == file.groups + 1 && file.most_energy > 0 && std::isfinite(file.most_energy));
  for (const Particle& particle : piece.particles)
    require(particle.weight > 0 && particle.energy <= 50 && std::abs(norm(particle.direction) - 1) < 0.01f);
}

/// A fuzzer cannot guess checksums, so they are made right for it.
std::string with_checksums(std::string bytes) {
  constexpr std::size_t kMark = 14, kFrame = 12;
  std::uint64_t seed = bytes.size() > kMark ? static_cast<unsigned char>(bytes[kMark]) : 0;  // the version
  for (std::size_t at = kMark + 4, section = 0; at + kFrame <= bytes.size(); ++section) {
    std::uint32_t length = 0;
    std::memcpy(&length, &bytes[at], sizeof(length));
    if (length > bytes.size() - at - kFrame) break;
    const std::uint64_t sum = XXH3_64bits_withSeed(bytes.data() + at + kFrame, length, seed + section);
    std::memcpy(&bytes[at + sizeof(length)], &sum, sizeof(sum));
    if (section == 0) seed = sum;
    at += kFrame + length;
  }
  return bytes;
}

void fuzz_checkpoint(std::string_view bytes) {
  CheckpointReader reader(as_file(with_checksums(std::string(bytes))));
  require(reader.state().tally.histories > 0 && reader.state().units_per_mev > 0);
  if (reader.has_description()) {
    const Description description = reader.description();
    require(description.phantom->voxels.size() == description.phantom->grid.voxel_count());
    require(!input_text(description, reader.state()).empty());
    static_cast<void>(CheckpointWriter(description));
  }
  std::vector<VoxelSums> sums;
  reader.add_voxels(sums);
  require(sums.size() == reader.entries());
}

using Target = void (*)(std::string_view);

Target chosen_target() {
  const std::map<std::string_view, Target> targets{{"3ddose", fuzz_3ddose},
                                                   {"calibration", fuzz_calibration},
                                                   {"checkpoint", fuzz_checkpoint},
                                                   {"dicom", fuzz_dicom},
                                                   {"egsphant", fuzz_egsphant},
                                                   {"emissions", fuzz_emissions},
                                                   {"input", fuzz_input},
                                                   {"phase_space", fuzz_phase_space},
                                                   {"readings", fuzz_readings},
                                                   {"scans", fuzz_scans},
                                                   {"factor_matrix", fuzz_factor_matrix},
                                                   {"tissues", fuzz_tissues},
                                                   {"transform", fuzz_transform},
                                                   {"spectrum", fuzz_spectrum}};
  const char* name = std::getenv("VOXGRAY_FUZZ_TARGET");
  return targets.at(name == nullptr ? "" : name);
}

}  // namespace
}  // namespace voxgray

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  const voxgray::Glance glance;  // a growing list of inputs would look like a leak
  static const voxgray::Target target = voxgray::chosen_target();
  try {
    target({data, size});
  } catch (const voxgray::InputError&) {  // NOLINT(bugprone-empty-catch)
  }
  return 0;
}
