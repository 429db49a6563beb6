// The only file that is compiled with -mavx2.
#include "engine/cpu/lane_flights.hpp"

namespace voxgray {

constinit const PackFlights kAvx2Flights = kFlights;

}  // namespace voxgray
