#pragma once

#include "engine/backend/column.hpp"

namespace voxgray {

/// The entries, and the energies `scored` and `tail`.
Column compact_on_cpu(const ColumnView& view);

}  // namespace voxgray
