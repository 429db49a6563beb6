#pragma once

#include <memory>

#include "engine/backend/backend.hpp"
#include "engine/cpu/instruction_set.hpp"
#include "engine/model/model.hpp"

namespace voxgray {

/// The same transport as the GPU's, on threads that each have a pool of histories. The model is loaded.
std::unique_ptr<Backend> make_cpu_backend(const Model& model, int threads,
                                          InstructionSet instructions = choose_instruction_set());

}  // namespace voxgray
