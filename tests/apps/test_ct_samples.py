"""Public CTs against the values that independent readers found in them."""

import gzip
import os
import resource
import shutil
import unittest
from pathlib import Path

import numpy as np
from ct_case import CtTest, ct_case
from program import Json, read_nrrd, record_of

SAMPLES = os.environ.get("VOXGRAY_SAMPLE_FILES", "")
ARIA = "rt_sets/eclipse_static_imrt_vmat/20200212_Aria_v13.6.5.10_registered_explicit.txz"
# The file, the series, and the size, minimum, maximum and sum of its CT numbers.
SCANS = [
    ("ct/ge_tilt_uneven/series.tar.xz", None, (512, 512, 28), -1500, 2121, -4857112922),
    ("ct/liver_ffs/series.tar.xz", None, (512, 512, 41), -3024, 1377, -1.194936486e10),
    ("ct/topas/DICOM_Box.zip", None, (38, 38, 38), -1000, 0, -54360000),
    ("ct/nrrd/TinyPatientCT.nrrd", None, (10, 10, 10), -1000, 850, -729344),
    ("pet_ct/ct_dicom/series.tar.xz", None, (198, 202, 59), -1000, 1397, -523058985),
    ("pet_ct/ct_nifti/image.nii.gz", None, (198, 202, 59), -1000, 1397, -523058985),
    (ARIA, "", (512, 512, 11), -1000, -1000, -2883584000),
    (ARIA, "Water phantom", (101, 101, 101), 0, 0, 0),
    ("rt_sets/water_phantom/lfs-water_phantom.zip", None, (503, 503, 503), -1000, 0, -1512026000),
]
# The same, of densities.
EGSPHANTS = [
    ("Lesperance et al 2014 realistic eye model.egsphant.gz", (116, 80, 118), 0.001, 2.75, 651598.79),
    ("PeppaBreastHDR192Ir_MBDCA-WG.egsphant.gz", (512, 512, 40), 0.0012, 1.92, 4988850.4),
    ("ndgeom_egsphant.egsphant", (53, 53, 53), 0.0012, 0.998, 72978.944),
]


@unittest.skipUnless(SAMPLES, "VOXGRAY_SAMPLE_FILES does not name a folder with public CTs")
class CtSamples(CtTest):
    def unpacked(self, name: str) -> Path:
        path = Path(SAMPLES, name)
        if path.suffix not in {".xz", ".txz", ".zip"}:
            return path
        if not (self.folder / name).exists():
            shutil.unpack_archive(path, self.folder / name)
        return self.folder / name

    def read(self, phantom: Json, size: tuple[int, ...], low: float, high: float, total: float) -> None:
        source = {
            "type": "box",
            "particle": "electron",
            "energy_MeV": 0.1,
            "min_mm": [-900] * 3,
            "max_mm": [900] * 3,
        }
        case = {"phantom": phantom | {"spacing_mm": [5, 5, 5]}, "sources": [source], "histories": 1}
        found = record_of(self.simulate(case, "--overwrite"))["phantom"]
        ct = found["ct"]
        self.assertEqual(tuple(ct["size"]), size)
        np.testing.assert_allclose(
            [ct["minimum"], ct["maximum"], ct["mean"] * np.prod(size)], [low, high, total], rtol=1e-6
        )
        # What the grid covers beyond the CT is air.
        air = 0.00121e-3 * 125 * np.prod(found["size"])
        self.assertLess(-1e-4 * ct["mass_g"], found["mass_g"] - ct["mass_g"])
        self.assertLess(found["mass_g"] - ct["mass_g"], 1e-4 * ct["mass_g"] + air)

    def test_cts(self) -> None:
        for name, series, *values in SCANS:
            with self.subTest(name):
                phantom = {"ct": str(self.unpacked(name))} | ({} if series is None else {"series": series})
                self.read(phantom, *values)  # type: ignore[arg-type]
        self.assertLess(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, 3e6)  # kB

    def test_egsphants(self) -> None:
        for name, *values in EGSPHANTS:
            path = Path(SAMPLES, "egs/egsphant", name)
            with self.subTest(name), (gzip.open if path.suffix == ".gz" else open)(path, "rt") as file:
                media = {next(file).strip(): "water" for _ in range(int(next(file)))}
                self.read({"ct": str(path), "media": media}, *values)  # type: ignore[arg-type]

    def test_dicom_and_nifti_give_the_same_dose(self) -> None:
        doses = []
        for name in ("pet_ct/ct_dicom/series.tar.xz", "pet_ct/ct_nifti/image.nii.gz"):
            case: Json = ct_case() | {"phantom": {"ct": str(self.unpacked(name))}}
            case["sources"][0] |= {"energy_MeV": 10, "position_mm": [60, 10, -780]}
            out = self.simulate(case, "--overwrite")
            doses.append((read_nrrd(out / "dose.nrrd")[1], record_of(out)["phantom"]["origin_mm"]))
        np.testing.assert_allclose(doses[0][1], doses[1][1], atol=1e-4)
        # Rounding of the NIfTI header may send a few histories another way.
        self.assertLess(np.abs(doses[0][0] - doses[1][0]).sum(), 0.01 * doses[0][0].sum())
