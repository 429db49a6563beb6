#pragma once

#include <stdexcept>

namespace voxgray {

/// The user's files or options are at fault. The message names the key, the value and what is allowed.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A run could not give a result that deserves trust: a device error, a lost particle, an overflow.
class RunFault : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace voxgray
