#pragma once

#include "commands/run/check.hpp"

namespace voxgray {

/// What is about to run: the phantom, its materials and structures, the sources, the settings and the device.
void print_prepared(const commands::Prepared& prepared);

void print_device(const DeviceInfo& device);

}  // namespace voxgray
