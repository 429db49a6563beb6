target_sources(voxgray_io PRIVATE
  io/rt/conversion.cpp
  io/rt/dicom_writer.cpp
  io/rt/rtdose_reader.cpp
  io/rt/rtdose_writer.cpp
  io/rt/run_volumes.cpp)
