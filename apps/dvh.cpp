#include <fmt/format.h>

#include <filesystem>
#include <vector>

#include "apps/commands.hpp"
#include "core/errors.hpp"
#include "io/dose_file.hpp"
#include "io/output_folder.hpp"
#include "io/structures/dvh_tables.hpp"
#include "io/structures/structured_dose.hpp"

namespace voxgray {
namespace {

namespace fs = std::filesystem;

void write_tables(const fs::path& path, bool overwrite, const Dvh& dvh, const std::string& unit) {
  std::error_code reported_on_writing;
  if (fs::exists(path / kRunRecordName, reported_on_writing))
    throw InputError(fmt::format("{} holds the result of a run; choose another folder", path.string()));
  const OutputFolder folder(path, overwrite, 0, {kDvhFileNames.begin(), kDvhFileNames.end()});
  folder.publish([&](const fs::path& staging) { write_dvh_files(staging, dvh, unit); });
}

}  // namespace

int dvh_command(const DvhArguments& arguments) {
  const DoseMap dose = read_dose(arguments.dose);
  const StructuredDose result =
      place_structures(dose, std::vector<fs::path>(arguments.structures.begin(), arguments.structures.end()),
                       dose.frame_of_reference_uid);
  if (arguments.output) write_tables(*arguments.output, arguments.overwrite, result.dvh, dose.unit);
  for (const std::string& warning : result.warnings) fmt::print(stderr, "voxgray: warning: {}\n", warning);
  fmt::print("{}", structure_table_text(result.dvh, dose.unit));
  if (arguments.output)
    fmt::print("\nWrote {} in {}\n", fmt::join(kDvhFileNames, " and "), *arguments.output);
  return kExitSuccess;
}

}  // namespace voxgray
