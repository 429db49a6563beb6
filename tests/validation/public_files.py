"""Finds, unpacks and reads the public files that docs/validation.md lists. They are not in the repository."""

import re
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np

ARCHIVES = {
    "abdomen": "ct/liver_ffs/series.tar.xz",
    "head": "ct/ge_tilt_uneven/series.tar.xz",
    "thigh": "pet_ct/ct_dicom/series.tar.xz",
    "thigh_pet": "pet_ct/pet_bqml_dicom/series.tar.xz",
    "breast": "rt_sets/breast_imrt/breast.zip",
    "cube": "rt_sets/eclipse_static_imrt_vmat/20200212_Aria_v13.6.5.10_registered_explicit.txz",
    "tank": "rt_sets/water_phantom/lfs-water_phantom.zip",
}
CUBE_PLANS = ("static", "sliding window", "arc")  # in the order of their files' names, and of their doses'


@dataclass
class PublicFiles:
    folder: Path
    scratch: Path

    def path(self, name: str) -> Path:
        path = (self.folder / name).resolve()
        if not path.exists():
            sys.exit(f"{path} is missing; docs/validation.md says where it comes from")
        return path

    def unpacked(self, name: str) -> Path:
        """The folder that holds the DICOM files of one of ARCHIVES."""
        target = self.scratch / name
        if not target.exists():
            shutil.unpack_archive(self.path(ARCHIVES[name]), target)
        return next(path for path in target.rglob("*") if path.is_file()).parent

    def cube_plans(self) -> dict[str, Path]:
        return dict(zip(CUBE_PLANS, sorted(self.unpacked("cube").glob("RP*")), strict=True))


@dataclass
class Volume:
    """An image as voxgray writes it in NRRD. The values are indexed [z, y, x], and triples are (x, y, z)."""

    values: np.ndarray
    spacing: np.ndarray
    origin: np.ndarray

    @staticmethod
    def read(path: Path) -> "Volume":
        head, _, body = path.read_bytes().partition(b"\n\n")
        fields = dict(line.split(": ", 1) for line in head.decode().splitlines() if ": " in line)

        def numbers(name: str) -> np.ndarray:
            return np.array(re.findall(r"[^\s(),]+", fields[name]), float)

        values = np.frombuffer(body, "<f4").reshape(numbers("sizes").astype(int)[::-1])
        return Volume(values, numbers("space directions")[::4], numbers("space origin"))

    def centres(self, axis: int) -> np.ndarray:
        return self.origin[axis] + self.spacing[axis] * np.arange(self.values.shape[2 - axis])

    def at(self, *places: np.ndarray) -> np.ndarray:
        """Trilinear, on the grid of these places along x, y and z. Beyond an end, its value holds."""
        weights = [
            np.array([np.interp(along, self.centres(axis), row) for row in np.eye(len(self.centres(axis)))])
            for axis, along in enumerate(places)
        ]
        return np.einsum("zyx,xi,yj,zk->kji", self.values.astype(float), *weights, optimize=True)
