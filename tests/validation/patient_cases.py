"""Five runs on real patients, which both the benchmarks and the validation use."""

from typing import Any

from public_files import PublicFiles

MIDDLE = [0, 0, -275]  # of the abdominal CT
FROM_THE_FRONT = {
    "type": "beam",
    "position_mm": [0, -1000, -275],
    "direction": [0, 1, 0],
    "field_distance_mm": 1000,
}
TUBE = {"edges_MeV": [0.02, 0.04, 0.06, 0.08, 0.1, 0.12], "weights": [15, 35, 28, 15, 7]}


def patient_cases(files: PublicFiles) -> dict[str, dict[str, Any]]:
    def on(ct: str, spacing: float, source: dict[str, Any]) -> dict[str, Any]:
        return {"phantom": {"ct": str(files.unpacked(ct)), "spacing_mm": [spacing] * 3}, "sources": [source]}

    plan = {
        "type": "plan",
        "file": str(files.unpacked("breast") / "rtplan.dcm"),
        "linac": "generic",
        "placement": {"isocentre_mm": MIDDLE, "patient_position": "FFS"},
    }
    electrons = FROM_THE_FRONT | {"particle": "electron", "energy_MeV": 12, "field_mm": [100, 100]}
    x_rays = FROM_THE_FRONT | {"particle": "photon", "spectrum": TUBE, "field_mm": [260, 200]}
    fluorine = {"type": "activity", "nuclide": "F-18", "image": str(files.unpacked("thigh_pet"))}
    return {
        "imrt-2mm": on("abdomen", 2, plan),
        "imrt-1mm": on("abdomen", 1, plan),
        "electrons-1mm": on("abdomen", 1, electrons),
        "x-rays-2mm": on("abdomen", 2, x_rays),
        "f-18-2mm": on("thigh", 2, fluorine),
    }
