#include <memory>
#include <utility>

#include "commands/run/merge.hpp"
#include "commands/run/session.hpp"
#include "core/errors.hpp"
#include "core/names.hpp"
#include "core/parallel.hpp"
#include "geometry/matter.hpp"
#include "python/bindings/arrays.hpp"
#include "python/bindings/bindings.hpp"
#include "python/bindings/call.hpp"
#include "results/radiobiology/effect_files.hpp"

namespace voxgray::python {
namespace {

commands::RunRequest request_of(const nb::dict& options) {
  Keywords keywords(options);
  commands::RunRequest request;
  request.simulation = keywords.simulation();
  request.stop = {keywords.fraction("uncertainty"), keywords.fraction("above"),
                  keywords.word("in_structure"),    keywords.word("of_mean"),
                  keywords.number("time_limit_s"),  keywords.number("isodose")};
  request.first_history = keywords.whole(commands::kFirstHistory);

  const std::optional<std::filesystem::path> output = keywords.path("output");
  const std::size_t mark = keywords.mark();
  commands::FolderOptions folder{output.value_or(""), keywords.output_files(), keywords.flag("resume"),
                                 keywords.number("checkpoint_every_s")};
  keywords.refuse_others();
  if (const auto given = keywords.first_given_since(mark))
    commands::require_for({"output", output.has_value()}, {{*given, true}});
  if (output) request.folder = std::move(folder);
  return request;
}

commands::RunCallbacks callbacks_of(Call& call) {
  commands::RunCallbacks callbacks{call.callbacks<commands::Finished>()};
  callbacks.point_of_no_return = [&call] { call.defer_exceptions(); };
  callbacks.progress = [&call](const Progress& progress) { return call.goes_on(progress); };
  return callbacks;
}

/// `command` is called with the request and the callbacks. Only an exception abandons it, and that is raised.
template <class Command>
Run run_with(const nb::dict& options, nb::handle listener, Command command) {
  const commands::RunRequest request = request_of(options);
  Call call(listener);
  commands::RunEnding ending = call.make([&] { return command(request, callbacks_of(call)); });
  return {std::get<commands::Finished>(std::move(ending)), request.simulation.device.threads.value_or(0)};
}

Run run(nb::handle given, const nb::dict& arrays, const nb::dict& options, nb::handle listener) {
  const commands::CaseInput input = case_of(given, arrays);
  return run_with(options, listener, [&](const auto&... how) { return commands::run(input, how...); });
}

Run merge(const nb::dict& options, nb::handle listener) {
  Keywords keywords(options);
  const commands::MergeRequest request{keywords.paths("runs"), keywords.path("input"),
                                       keywords.path("output").value_or(""), keywords.output_files()};
  keywords.refuse_others();
  if (request.folder.empty()) throw InputError("`output` is None; expected a path");
  Call call(listener);
  return {call.make([&] { return commands::merge(request, callbacks_of(call)); })};
}

nb::str check(nb::handle given, const nb::dict& arrays, const nb::dict& options, nb::handle listener) {
  Keywords keywords(options);
  const commands::CheckOptions chosen{keywords.simulation(), keywords.path("maps"), std::nullopt,
                                      keywords.flag("overwrite")};
  keywords.refuse_others();
  const commands::CaseInput input = case_of(given, arrays);
  Call call(listener);
  return text_of(call.make(
      [&] { return commands::check(input, chosen, call.callbacks<commands::Prepared>()).record(); }));
}

void save(const Run& run, nb::handle folder, const nb::dict& options, nb::handle listener) {
  Keywords keywords(options);
  const OutputOptions files = keywords.output_files();
  keywords.refuse_others();
  const std::filesystem::path path = path_of("folder", folder);
  Call(listener).without_gil([&] {
    const ThreadLimit limit(run.threads);
    commands::save(run.finished, path, files);
  });
}

/// The module's class for a Session.
struct Simulator {
  std::unique_ptr<commands::Session> session;
};

Simulator open_simulator(nb::handle given, const nb::dict& arrays, const nb::dict& options,
                         nb::handle listener) {
  Keywords keywords(options);
  const std::optional<int> threads = keywords.device().threads;
  keywords.refuse_others();
  const commands::CaseInput input = case_of(given, arrays);
  return {Call(listener).make([&] { return std::make_unique<commands::Session>(input, threads); })};
}

/// Empty `sources` stand for those of the input.
Run run_simulator(const Simulator& simulator, const nb::bytes& sources, const nb::dict& arrays,
                  const nb::dict& options, nb::handle listener) {
  std::optional<commands::OtherSources> other;
  if (sources.size() > 0) other = {sources.c_str(), arrays_of(arrays)};
  return run_with(options, listener,
                  [&](const auto&... how) { return simulator.session->run(other, how...); });
}

const Outcome& outcome_of(const Run& run) {
  return run.finished.outcome;
}

const Grid& grid_of(const Run& run) {
  return outcome_of(run).description.phantom->grid;
}

/// For each part's name: its dose, its uncertainty and its structures.
nb::dict parts_of(const Run& run) {
  const Outcome& outcome = outcome_of(run);
  const auto view = [&](const std::vector<float>& values) {
    return view_of(values, grid_of(run).size, nb::find(run));
  };
  nb::dict parts;
  for (std::size_t i = 0; i < outcome.result.parts.size(); ++i) {
    const PartResult& each = outcome.result.parts[i];
    parts[text_of(name_of(kDosePartNames, each.part))] =
        nb::make_tuple(view(each.dose), view(each.uncertainty), structures_of(outcome.part_dvhs[i].dvh));
  }
  return parts;
}

nb::dict effective_doses_of(const Run& run) {
  const Outcome& outcome = outcome_of(run);
  nb::dict volumes;
  if (!outcome.effects) return volumes;
  for (const EffectVolume& volume : effect_volumes(*outcome.effects, outcome.description.unit_name()))
    volumes[text_of(volume.stem)] = view_of(volume.values, grid_of(run).size, nb::find(run));
  return volumes;
}

}  // namespace

void bind_runs(nb::module_& module) {
  nb::class_<Run>(module, "Run")
      .def("dose",
           [](const Run& run) {
             return view_of(outcome_of(run).result.dose, grid_of(run).size, nb::find(run));
           })
      .def("uncertainty",
           [](const Run& run) {
             return view_of(outcome_of(run).result.uncertainty, grid_of(run).size, nb::find(run));
           })
      .def("density",
           [](const Run& run) {
             return array_of(Matter::of(*outcome_of(run).description.phantom).density, grid_of(run).size);
           })
      .def("record",
           [](const Run& run) {
             return text_of(run_record_text(outcome_of(run), run.finished.publication.files));
           })
      .def("structures", [](const Run& run) { return structures_of(outcome_of(run).dvh); })
      .def("summary", [](const Run& run) { return rows_of(dose_rows(outcome_of(run))); })
      .def("parts", parts_of)
      .def("effects", effective_doses_of)
      .def("save", save);
  nb::class_<Simulator>(module, "Simulator").def("run", run_simulator);
  module.def("open_simulator", open_simulator);
  module.def("run", run);
  module.def("merge", merge);
  module.def("check", check);
}

}  // namespace voxgray::python
