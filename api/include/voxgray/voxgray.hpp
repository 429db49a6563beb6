#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

/// The library's whole interface; see docs/library.md. Later releases only add to it. Write its names as
/// voxgray::Result and so on: the inner namespace only keeps them apart from the library's internal ones.
///
/// Every function throws std::invalid_argument for a bad input or option, and std::runtime_error for a fault
/// or an abandoned run. Volumes have x varying fastest, then y, then z. Coordinates are DICOM patient
/// coordinates. Uncertainties, tolerances and rates are fractions, so 0.01 is 1 %.
namespace voxgray::api {

// Running

struct Options {
  std::string backend = "auto";              ///< "auto", "cuda" or "cpu"
  int threads = 0;                           ///< the most to use; 0 is the cores of the job
  std::optional<std::uint64_t> histories{};  ///< in place of the input's
  std::optional<std::uint64_t> seed{};       ///< likewise
  bool variance_reduction = true;            ///< where it helps
  /// Called several times a second with the share that is done. Returning false abandons the run.
  std::function<bool(double)> progress{};

  /// Run until the relative uncertainty is this. The input's histories then give way, and only `histories`
  /// limits the run. At most one of the next three says where it is measured.
  std::optional<double> uncertainty{};
  std::optional<double> above{};  ///< in the voxels above this part of the maximum; the default, 0.5
  std::optional<std::string> in_structure{};  ///< in this structure's voxels
  std::optional<std::string> of_mean{};       ///< in this structure's mean dose, or in those of "all"
  std::optional<double> time_limit_s{};       ///< ends the run with the histories so far

  std::uint64_t first_history = 0;  ///< for a job that takes a part of one seed's histories
  std::vector<int> gpus{};          ///< the numbers of the cards; none takes all that are usable
  /// Or measure the uncertainty in the voxels at this dose. For sealed sources, the default is their
  /// prescription.
  std::optional<double> isodose{};
};

/// A row of structures.csv, and its curve in dvh.csv. The doses are in the result's unit, and of the part of
/// the structure that lies in the phantom. They mean nothing if that has no volume.
struct StructureDose {
  std::string name;
  double volume_cm3 = 0, mass_g = 0;
  double mean = 0;                         ///< by volume
  std::optional<double> mean_uncertainty;  ///< relative
  double mean_by_mass = 0;                 ///< the energy over the mass, which is an organ's absorbed dose
  double minimum = 0, maximum = 0;
  double d98 = 0, d95 = 0, d50 = 0, d2 = 0;  ///< the highest dose that so many per cent of the volume receive
  std::vector<std::string> mostly_noise;     ///< those figures that are, by their columns: "maximum", "D98"
  double dvh_step = 0;
  std::vector<double> dvh;  ///< the share of the volume that receives at least 0, 1, 2... steps
  /// Relative. It is exact for activity by structure, radioembolisation, kinetics and alphas, and else an
  /// estimate.
  std::optional<double> mean_by_mass_uncertainty;
};

struct SaveOptions {
  std::vector<std::string> formats{"nrrd"};  ///< any of "nrrd", "nii.gz", "mha", "dcm" and "3ddose"
  int dicom_bits = 32;                       ///< or 16
  bool maps = false;                         ///< each voxel's density and material
  bool report = true;
  bool checkpoint = true;  ///< the tally, without which the folder cannot be merged or resumed
  bool overwrite = false;
};

/// The dose from one kind of emitted particle, on the result's grid and in its unit.
struct Part {
  std::vector<float> dose;
  std::vector<float> uncertainty;  ///< relative; 0 for alphas, and else 1 where nothing was scored
  std::vector<StructureDose> structures;
};

struct KeptRun;

struct Result {
  std::array<int, 3> size{};
  std::array<double, 3> spacing_mm{};
  std::array<double, 3> origin_mm{};  ///< the centre of the first voxel
  std::vector<float> dose;
  std::vector<float> uncertainty;  ///< relative; 1 where nothing was scored
  std::string dose_unit;           ///< "Gy per history", "Gy" or "Gy/s"
  std::vector<std::string> warnings;
  std::string record;  ///< the JSON that the program writes as run.json

  std::uint64_t histories = 0;  ///< that were run
  std::vector<StructureDose> structures{};
  /// What `save` writes, the tally included, and whose dose this is. Copies share it. It takes 8 to 40 bytes
  /// a voxel, so reset it in results that you keep in numbers and will not save.
  std::shared_ptr<const KeptRun> run{};

  /// "alpha", "electron" and "photon", which add up to `dose`. Empty unless a source emits alphas, or the
  /// input has "dose_parts"; without alphas, the first is missing.
  std::map<std::string, Part> parts{};
  /// Those of "rbe_weighted", "bed" and "eqd2" that the input's "radiobiology" gives, on the same grid.
  std::map<std::string, std::vector<float>> effects{};

  /// Writes the folder that `voxgray run` would. Refuses a result whose grid, dose, uncertainty or unit has
  /// been changed, since the tally, the tables and the report beside them would tell of another dose.
  void save(const std::filesystem::path& folder, const SaveOptions& options = {}) const;
};

/// Runs an input file, and writes nothing.
Result run_file(const std::string& path, const Options& options = {});

/// As run_file, for an input in memory. Its paths start from the current folder.
Result run_json(const std::string& text, const Options& options = {});

// Many runs on one phantom

/// A CT in HU, labels, densities, a mask or an activity, with its axes along the patient's.
struct Image {
  std::array<int, 3> size{};
  std::array<double, 3> spacing_mm{};
  std::array<double, 3> origin_mm{};  ///< the centre of the first voxel
  std::vector<float> values{};
};

/// An input takes one of these with {"array": NAME}, wherever it takes the path of an image.
using Images = std::map<std::string, Image>;

/// Keeps the phantom, the tables and the device between runs. Each run gives the result that a new Simulator
/// would. It does one run at a time; different Simulators may run in different threads.
class Simulator {
 public:
  /// These read the input and set it up, with `threads` as in Options. It may leave the histories to the
  /// runs.
  static Simulator from_file(const std::filesystem::path& path, Images images = {}, int threads = 0);
  static Simulator from_json(const std::string& text, Images images = {}, int threads = 0);

  Simulator(Simulator&& other) noexcept;
  Simulator& operator=(Simulator&& other) noexcept;
  ~Simulator();

  /// Runs the input's own sources.
  Result run(const Options& options = {});

  /// Runs others in their place, this once. `sources` is a JSON list, as the input's "sources" is. Its paths
  /// start from the current folder, and it may name these images and the Simulator's.
  Result run_sources(const std::string& sources, const Options& options = {}, Images images = {});

 private:
  struct State;
  explicit Simulator(std::unique_ptr<State> state);
  State& state();

  std::unique_ptr<State> state_;
};

// Comparing

/// Either side of a comparison: a Result as it is now, changed or not, or the path of a run's folder, an
/// RTDOSE, an image or a .3ddose file. It only refers to a Result, so pass it on and do not keep it.
struct Dose {
  Dose(const Result& in_memory) : result(&in_memory) {}
  Dose(std::filesystem::path file) : path(std::move(file)) {}
  Dose(const std::string& file) : path(file) {}
  Dose(const char* file) : path(file) {}

  const Result* result = nullptr;
  std::filesystem::path path;
};

/// The flags of `voxgray compare`, with its defaults.
struct CompareOptions {
  std::optional<double> threshold{};  ///< bins under this part of the maximum are left out; 0.1
  std::vector<std::string> accept{};  ///< objections to pass in spite of, such as "noise"
  bool require_conclusive = false;    ///< agreement must be shown bin by bin
  bool ignore_frame = false;

  std::optional<double> tolerance{};       ///< without gamma: for any one bin, of the maximum; 0.01
  std::optional<double> mean_tolerance{};  ///< and for the mean dose above half the maximum; 0.0025

  std::optional<std::string> gamma{};  ///< judge by the gamma index, with criteria such as "2%,2mm"
  bool local = false;
  bool no_interpolation = false;
  std::optional<double> normalisation{};  ///< a dose, in place of the reference's maximum
  std::optional<double> pass_rate{};      ///< the least that passes; 0.95
  std::optional<std::filesystem::path> gamma_map{};

  std::optional<std::filesystem::path> report{};    ///< an HTML file to write
  std::vector<std::filesystem::path> structures{};  ///< files of structures, for its DVHs
  std::optional<std::filesystem::path> ct{};        ///< to show under its doses
  bool overwrite = false;
};

struct Comparison {
  bool passed = false;
  bool conclusive = false;              ///< false if no difference was found, but agreement was not shown
  std::string verdict;                  ///< "PASSED", "FAILED" or "INCONCLUSIVE", with what was accepted
  std::vector<std::string> objections;  ///< why agreement was not shown, and what would settle it
  std::optional<double> pass_rate;      ///< with gamma
  std::vector<float> gamma;             ///< with gamma, on the reference's voxels: 0 to 2, or -1 if left out
  std::vector<std::string> warnings;
  std::string record;  ///< the JSON that the program writes, with all the figures
};

/// Tests a dose against a reference, allowing for the noise of both. Not passing is a result, and no error.
Comparison compare(const Dose& reference, const Dose& evaluated, const CompareOptions& options = {});

/// Such as "0.5.0".
std::string version();

}  // namespace voxgray::api

#ifndef VOXGRAY_INSIDE_LIBRARY
namespace voxgray {
using namespace api;
}
#endif
