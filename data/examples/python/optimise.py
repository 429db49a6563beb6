"""A fluence optimisation with SciPy: 2 Gy to a target that wraps round an organ, from seven beams."""

import sys

import numpy as np
import voxgray as vg
from numpy.typing import NDArray
from scipy.optimize import minimize

HISTORIES_PER_BEAMLET = float(sys.argv[1]) if len(sys.argv) > 1 else 1e5
PRESCRIPTION, ORGAN_LIMIT = 2.0, 0.8  # Gy; the rest of the body is to get no more than the target
SPACING, ORIGIN = (5, 5, 10), (-97.5, -97.5, -35)

z, y, x = np.meshgrid(
    *(ORIGIN[i] + SPACING[i] * np.arange(n) for i, n in ((2, 8), (1, 40), (0, 40))), indexing="ij"
)
radius = np.hypot(x, y)
body = radius < 90
organ = (radius < 10) & (abs(z) < 20)
target = (radius > 22) & (radius < 42) & (y < 10) & (abs(z) < 10)
masks = {"Target": target, "Organ": organ, "Body": body}


def beam(gantry: float) -> dict[str, object]:
    direction = np.array([-np.sin(gantry), np.cos(gantry), 0])
    return {
        "type": "beam",
        "particle": "photon",
        "spectrum": {"edges_MeV": [0.1, 1, 2, 3, 4, 6], "weights": [38, 31, 16, 9, 6]},
        "position_mm": -1000 * direction,
        "direction": direction,
        "field_mm": [120, 120],
        "field_distance_mm": 1000,
        "strength": {"fluence_per_cm2": 4e10},  # what a weight of 1 stands for
    }


case = {
    "phantom": {"labels": vg.Image(body, SPACING, ORIGIN), "tissues": {0: "air", 1: "water"}},
    "structures": {
        "masks": [{"name": name, "image": vg.Image(mask, SPACING, ORIGIN)} for name, mask in masks.items()]
    },
    "sources": [beam(2 * np.pi * i / 7) for i in range(7)],
}
matrix = vg.influence(case, beamlet_mm=10, target="Target", histories_per_beamlet=HISTORIES_PER_BEAMLET)
print(matrix)

in_target = matrix.dose[matrix.structures["Target"].rows, :].astype(float)
in_organ = matrix.dose[matrix.structures["Organ"].rows, :].astype(float)
in_body = matrix.dose[matrix.structures["Body"].rows, :].astype(float)


def cost(weights: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
    """The sum of the squares of the target's error and of the others' excess, and its gradient."""
    error = in_target @ weights - PRESCRIPTION
    organ_excess = np.maximum(in_organ @ weights - ORGAN_LIMIT, 0)
    body_excess = np.maximum(in_body @ weights - PRESCRIPTION, 0)
    value = error @ error + organ_excess @ organ_excess + body_excess @ body_excess
    return value, 2 * (in_target.T @ error + in_organ.T @ organ_excess + in_body.T @ body_excess)


start = np.ones(len(matrix.beamlets))
best = minimize(
    cost, start, jac=True, method="L-BFGS-B", bounds=[(0, None)] * start.size, options={"maxiter": 100}
)

dvh = matrix.dvh(best.x)
print(dvh)
dvh.plot().savefig("dvh.png")
matrix.dose_of(best.x).plot(point_mm=(0, 0, 5)).savefig("dose.png")
