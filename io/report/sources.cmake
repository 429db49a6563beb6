target_sources(voxgray_io PRIVATE
  io/report/backdrop.cpp
  io/report/layer.cpp
  io/report/page.cpp
  io/report/report.cpp
  io/report/slices.cpp)
target_sources(voxgray PRIVATE apps/compare_report.cpp)

voxgray_embed(voxgray_io report_markup io/report/web/report.html)
voxgray_embed(voxgray_io report_style io/report/web/report.css)
voxgray_embed(voxgray_io report_script
  io/report/web/data.js
  io/report/web/elements.js
  io/report/web/planes.js
  io/report/web/charts.js
  io/report/web/report.js)
