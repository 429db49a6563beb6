"""What the tests of CT phantoms share."""

from pathlib import Path

import numpy as np
from program import Json, ProgramTest, read_nrrd
from scans import write_series

# Density is 1 + HU / 1000, so that expected masses are plain sums.
LINEAR = [
    {"hu": -1000, "density_g_cm3": 0.001, "material": "air"},
    {"hu": -900, "density_g_cm3": 0.1, "material": "water"},
    {"hu": 2000, "density_g_cm3": 3},
]
ORIGIN = np.array([-10.0, 20, 100])
SPACING = np.array([2.0, 3, 5])
# No two sides, and no two voxels, are alike.
NUMBERS = (np.random.default_rng(1).permutation(7 * 5 * 6) * 10 - 800).reshape(7, 5, 6)
DENSITY = 1 + NUMBERS / 1000
INSIDE = (-6.0, 25.0, 112.0)


def ct_case(ct: object = "ct", **keys: object) -> Json:
    return {
        "phantom": {"ct": str(ct), "calibration": LINEAR} | keys,
        "sources": [{"type": "point", "particle": "electron", "energy_MeV": 1, "position_mm": INSIDE}],
        "histories": 300,
    }


class CtTest(ProgramTest):
    def write_ct(
        self, heights: object = range(100, 130, 5), name: str = "ct", **elements: object
    ) -> list[Path]:
        positions = [(*ORIGIN[:2], z) for z in np.array(heights)]
        return write_series(self.folder / name, NUMBERS, positions, **elements)  # type: ignore[arg-type]

    def maps(self, case: Json) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The densities, the centre of the first voxel and the spacing."""
        self.checked = self.voxgray(
            "check", self.write_input(case), "--backend", "cpu", "--maps", "maps", "--overwrite"
        )
        fields, density = read_nrrd(self.folder / "maps/density.nrrd")
        origin, steps = (
            np.array(fields[key].translate(str.maketrans("(,)", "   ")).split(), dtype=float)
            for key in ("space origin", "space directions")
        )
        return density, origin, steps[::4]

    def assert_is_the_ct(self, case: Json) -> None:
        density, origin, spacing = self.maps(case)
        np.testing.assert_allclose(density, DENSITY, rtol=1e-5)
        np.testing.assert_allclose([origin, spacing], [ORIGIN, SPACING], atol=1e-5)

    def refuses(self, message: str, case: Json) -> None:
        self.refused(message, "check", self.write_input(case), "--backend", "cpu")
