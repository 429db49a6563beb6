#include "apps/commands.hpp"
#include "apps/describe.hpp"

namespace voxgray {

int check_command(const CheckArguments& arguments) {
  const RunOptions options = run_options(arguments.flags);
  const Input input = read_input(arguments.input, input_overrides(arguments.flags));
  print_warnings(input);
  const TransportSettings settings = resolve_settings(input, options.variance_reduction);
  print_plan(input, settings, choose_device(options));
  return kExitSuccess;
}

}  // namespace voxgray
