#pragma once

#include <string>

#include "engine/ranks.hpp"

namespace voxgray {

/// Why the MPI module cannot be loaded; empty if it can. MPI is not started.
std::string mpi_failure();

/// The processes that mpirun or srun started together with this one. Without a launcher, MPI is not loaded.
/// Throws InputError if there are several and MPI cannot join them.
Ranks& join_ranks();

/// Waits for the other ranks, if there are any, and leaves MPI.
void leave_ranks();

/// Prints an error, and ends the other ranks, if there are any, together with this one.
int report_error(const char* message, int status);

}  // namespace voxgray
