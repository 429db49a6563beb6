#include <fmt/format.h>

#include <utility>

#include "api/translation.hpp"
#include "commands/run/session.hpp"
#include "core/version.hpp"

namespace voxgray::api {
namespace {

std::optional<int> unless_zero(int threads) {
  return threads == 0 ? std::nullopt : std::optional(threads);
}

commands::RunRequest request_of(const Options& options) {
  commands::RunRequest request;
  request.simulation = {
      {commands::backend_named(options.backend), unless_zero(options.threads), options.gpus},
      options.histories,
      options.seed,
      options.variance_reduction ? VarianceReduction::kAuto : VarianceReduction::kOff};
  request.stop = {options.uncertainty, options.above,        options.in_structure,
                  options.of_mean,     options.time_limit_s, options.isodose};
  request.first_history = options.first_history;
  return request;
}

Arrays arrays_of(Images images) {
  Arrays arrays;
  for (auto& [name, image] : images) {
    const auto& [size, spacing, origin, values] = image;
    // The steps of a file may point backwards, but a spacing that is negative is a mistake.
    if (!(spacing[0] > 0 && spacing[1] > 0 && spacing[2] > 0)) {
      throw InputError(fmt::format("array {:?}: spacing_mm is ({}); expected positive numbers", name,
                                   fmt::join(spacing, ", ")));
    }
    auto stored = std::make_shared<StoredImage>();
    stored->size = {size[0], size[1], size[2]};
    stored->origin = {origin[0], origin[1], origin[2]};
    stored->steps = {Vec3d{spacing[0], 0, 0}, Vec3d{0, spacing[1], 0}, Vec3d{0, 0, spacing[2]}};
    stored->values = std::move(image.values);
    arrays.emplace(name, std::move(stored));
  }
  return arrays;
}

/// `command` is called with the request and the callbacks that stand for the options.
template <class Command>
Result run_with(const Options& options, Command command) {
  commands::RunCallbacks callbacks;
  callbacks.spell = with_field_names;
  if (options.progress) {
    callbacks.progress = [&](const Progress& progress) {
      return options.progress(static_cast<double>(progress.done) / static_cast<double>(progress.total));
    };
  }
  commands::RunEnding ending = with_public_errors([&] { return command(request_of(options), callbacks); });
  auto* finished = std::get_if<commands::Finished>(&ending);
  if (finished == nullptr) throw RunFault("the run was abandoned");
  return result_of(std::move(*finished), options.threads);
}

}  // namespace

Result run_file(const std::string& path, const Options& options) {
  return run_with(options,
                  [&](const auto&... how) { return commands::run({std::filesystem::path(path)}, how...); });
}

Result run_json(const std::string& text, const Options& options) {
  return run_with(options,
                  [&](const auto&... how) { return commands::run({commands::JsonText{text}}, how...); });
}

struct Simulator::State : commands::Session {
  using Session::Session;
};

Simulator Simulator::from_file(const std::filesystem::path& path, Images images, int threads) {
  return with_public_errors([&] {
    const commands::CaseInput input{path, arrays_of(std::move(images))};
    return Simulator(std::make_unique<State>(input, unless_zero(threads)));
  });
}

Simulator Simulator::from_json(const std::string& text, Images images, int threads) {
  return with_public_errors([&] {
    const commands::CaseInput input{commands::JsonText{text}, arrays_of(std::move(images))};
    return Simulator(std::make_unique<State>(input, unless_zero(threads)));
  });
}

Simulator::Simulator(std::unique_ptr<State> state) : state_(std::move(state)) {}
Simulator::Simulator(Simulator&& other) noexcept = default;
Simulator& Simulator::operator=(Simulator&& other) noexcept = default;
Simulator::~Simulator() = default;

Simulator::State& Simulator::state() {
  if (!state_) throw std::invalid_argument("this simulator has been moved to another");
  return *state_;
}

Result Simulator::run(const Options& options) {
  return run_with(options, [&](const auto&... how) { return state().run(std::nullopt, how...); });
}

Result Simulator::run_sources(const std::string& sources, const Options& options, Images images) {
  return run_with(options, [&](const auto&... how) {
    return state().run(commands::OtherSources{sources, arrays_of(std::move(images))}, how...);
  });
}

std::string version() {
  return program_version();
}

}  // namespace voxgray::api
