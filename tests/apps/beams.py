"""Writes small plans and phase spaces, and turns beams by matrices of its own."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from brachy_plans import write_brachy_plan
from program import ROOT, Json
from pydicom.dataset import Dataset
from scans import FRAME, Vector, decimals, item, save

BOUNDARIES = [-30, -20, -10, -5, 0, 5, 10, 20, 30]
PAIRS = len(BOUNDARIES) - 1
ELECTRON_MASS = 0.51099895
# The patient's left, back and head, in the room of one who faces the gantry: right, towards it, and up.
BODY_AXES = {
    "HFS": [(1, 0, 0), (0, 0, -1), (0, 1, 0)],
    "HFP": [(-1, 0, 0), (0, 0, 1), (0, 1, 0)],
    "FFS": [(-1, 0, 0), (0, 0, -1), (0, -1, 0)],
    "FFP": [(1, 0, 0), (0, 0, 1), (0, -1, 0)],
    "HFDL": [(0, 0, -1), (-1, 0, 0), (0, 1, 0)],
    "HFDR": [(0, 0, 1), (1, 0, 0), (0, 1, 0)],
    "FFDL": [(0, 0, -1), (1, 0, 0), (0, -1, 0)],
    "FFDR": [(0, 0, 1), (-1, 0, 0), (0, -1, 0)],
}


def rotation(axis: int, degrees: float) -> np.ndarray:
    """Right-handed, by Rodrigues' formula."""
    skew = np.cross(np.eye(3), np.eye(3)[axis])
    return np.eye(3) + np.sin(np.radians(degrees)) * skew + (1 - np.cos(np.radians(degrees))) * skew @ skew


def collimator_to_patient(position: str, gantry: float, collimator: float, couch: float) -> np.ndarray:
    """The couch carries the patient's axes around; a beam's axes are then projected on those."""
    body = np.array(BODY_AXES[position]) @ rotation(2, couch).T
    return body @ rotation(1, gantry) @ rotation(2, collimator)


def ideal_linac(**mlc: float) -> Json:
    """A point source, an even beam, and opaque leaves with sharp ends."""
    model = json.loads((ROOT / "data/linacs/generic-6mv.json").read_text())
    leaves = {"name": "eight", "boundaries_mm": BOUNDARIES, "distance_mm": 500, "height_mm": 60}
    return model | {
        "commissioned": True,
        "focal_spot_fwhm_mm": [0, 0],
        "off_axis": {"radius_mm": [0, 400], "fluence": [1, 1], "softening": 0},
        "extra_focal": {"sigma_mm": [], "weight": [], "energy_factor": 1},
        "electrons": model["electrons"] | {"per_photon": 0},
        "mlc": leaves | {"tip_radius_mm": 0, "transmission": 0, "leaf_gap_mm": 0, "groove_mm": 0} | mlc,
    }


def point(weight: float, jaws: Vector = (), leaves: Vector = (), **elements: Any) -> Dataset:
    devices = {"ASYMX": jaws[:2], "ASYMY": jaws[2:], "MLCX": leaves}
    positions = [
        item(RTBeamLimitingDeviceType=k, LeafJawPositions=decimals(v)) for k, v in devices.items() if len(v)
    ]
    return item(CumulativeMetersetWeight=weight, BeamLimitingDevicePositionSequence=positions, **elements)


def beam(*points: Dataset, **elements: Any) -> Dataset:
    """The first point gains what it lacks."""
    defaults = {
        "NominalBeamEnergy": 6,
        "GantryAngle": 0,
        "GantryRotationDirection": "NONE",
        "BeamLimitingDeviceAngle": 0,
        "PatientSupportAngle": 0,
        "IsocenterPosition": [0, 0, 0],
    }
    for name, value in defaults.items():
        if name not in points[0]:
            setattr(points[0], name, value)
    kinds = [device.RTBeamLimitingDeviceType for device in points[0].BeamLimitingDevicePositionSequence]
    devices = [
        item(RTBeamLimitingDeviceType=k, LeafPositionBoundaries=BOUNDARIES if k == "MLCX" else None)
        for k in kinds
    ]
    own = {
        "BeamNumber": 1,
        "BeamName": "Field",
        "RadiationType": "PHOTON",
        "SourceAxisDistance": 1000,
        "BeamLimitingDeviceSequence": devices,
        "NumberOfControlPoints": len(points),
        "ControlPointSequence": list(points),
        "FinalCumulativeMetersetWeight": points[-1].CumulativeMetersetWeight,
    }
    return item(**own | elements)


def static_beam(jaws: Vector = (-10, 10, -10, 10), **elements: Any) -> Dataset:
    return beam(point(0, jaws), point(1), **elements)


def write_plan(
    path: Path,
    beams: list[Dataset],
    metersets: dict[int, float] | None = None,
    position: str = "HFS",
    **elements: Any,
) -> None:
    references = [item(ReferencedBeamNumber=n, BeamMeterset=mu) for n, mu in (metersets or {1: 100}).items()]
    own = {
        "SOPClassUID": "1.2.840.10008.5.1.4.1.1.481.5",
        "SOPInstanceUID": "1.2.3.9",
        "Modality": "RTPLAN",
        "FrameOfReferenceUID": FRAME,
        "BeamSequence": beams,
        "PatientSetupSequence": [item(PatientSetupNumber=1, PatientPosition=position)],
        "FractionGroupSequence": [
            item(FractionGroupNumber=1, NumberOfFractionsPlanned=5, ReferencedBeamSequence=references)
        ],
    }
    save(path, item(**own | elements))


def parallel_photons(count: int, side: float = 6, energy: float = 1) -> np.ndarray:
    """Rows of kind (1 photon, 2 electron, 3 positron), kinetic energy, x, y, u, v, weight, new history."""
    rows = np.tile([1, energy, 0, 0, 0, 0, 1, 1], (count, 1)).astype(float)
    rows[:, 2:4] = np.random.default_rng(4).uniform(-side / 2, side / 2, (count, 2))
    return rows


def write_egs(path: Path, rows: np.ndarray, histories: float, mode: int = 0) -> None:
    kind, energy, x, y, u, v, weight, new = rows.T
    total = (energy + ELECTRON_MASS * (kind > 1)) * (1 - 2 * new)
    latch = np.array([0, 0, 1 << 30, 1 << 29], "<u4")[kind.astype(int)].view("<f4")
    floats = np.column_stack([total, x / 10, y / 10, u, v, weight, *[0 * x] * (mode // 2)]).astype("<f4")
    counts = np.array([len(rows), (kind == 1).sum()], "<i4").tobytes()
    head = f"MODE{mode}".encode() + counts + np.array([energy.max(), 0, histories], "<f4").tobytes()
    path.write_bytes(head.ljust(28 + 2 * mode, b"\0") + np.column_stack([latch, floats]).tobytes())


def write_iaea(path: Path, rows: np.ndarray, histories: int, order: str = "<", z: float = 0) -> None:
    """`path` is the header's. Z is constant, and a weight's sign is that of the third cosine."""
    records = np.zeros(len(rows), [("kind", "i1"), ("floats", f"{order}f4", 6)])
    kind, energy, x, y, u, v, weight, new = rows.T
    records["kind"] = kind * np.sign(weight)
    records["floats"] = np.column_stack([energy * (1 - 2 * new), x / 10, y / 10, u, v, np.abs(weight)])
    path.with_suffix(".IAEAphsp").write_bytes(records.tobytes())
    blocks = {
        "FILE_TYPE": 0,
        "CHECKSUM": records.nbytes,
        "RECORD_CONTENTS": "\r\n".join(f"{n} // stored?" for n in "110111100"),
        "RECORD_CONSTANT": z / 10,
        "RECORD_LENGTH": 25,
        "BYTE_ORDER": 1234 if order == "<" else 4321,
        "ORIG_HISTORIES": histories,
        "PARTICLES": len(rows),
        "PHOTONS": (kind == 1).sum(),
    }
    path.write_text("".join(f"${name}:\r\n{value}\r\n\r\n" for name, value in blocks.items()))


def write_beam_files(folder: Path) -> None:
    """Those that the manual names."""
    write_plan(folder / "export/RP.dcm", [static_beam(), static_beam(BeamNumber=2)], {1: 100, 2: 50})
    write_iaea(folder / "linac.IAEAheader", parallel_photons(5), 10)
    write_brachy_plan(folder / "hdr.dcm")
    (folder / "tube.csv").write_text("z_mm,angle_deg,thickness_mm,mA\n0,0,1,100\n20,30,20,200\n")
    (folder / "arc.csv").write_text("angle_deg,mA\n0,100\n180,200\n")
    (folder / "spectrum.csv").write_text("energy (keV),photons\n40,1\n50,2\n60,1\n")
