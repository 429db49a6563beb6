"""Dose point kernels of electrons in water, against those that EGSnrc gives."""

from pathlib import Path

import numpy as np
from fano import JOULE_PER_MEV

from engine import Engine, Table

LIMIT = 3.0  # per cent of the peak
SHELLS, SHELL_WIDTH = 24, 0.05  # in units of the CSDA range
VOXELS_PER_RANGE = 50
KERNELS = {"100keV": (0.1, 0.1431), "1MeV": (1.0, 4.367)}  # MeV, and the CSDA range in mm


def shell_sums(octant: np.ndarray) -> np.ndarray:
    """Divides each voxel's energy among the shells that cut it, by the inverse square of the distance."""
    parts = 4
    along = (np.arange(len(octant))[:, None] + (np.arange(parts) + 0.5) / parts) / VOXELS_PER_RANGE
    squares = np.add.outer(np.add.outer(along**2, along**2), along**2)
    weights = 1 / squares
    weights *= octant[:, None, :, None, :, None] / weights.sum(axis=(1, 3, 5), keepdims=True)
    return np.bincount((np.sqrt(squares) / SHELL_WIDTH).astype(int).ravel(), weights.ravel())[:SHELLS]


def scaled_kernel(engine: Engine, energy: float, csda_range: float, histories: float) -> np.ndarray:
    """The share of the energy per unit of scaled radius."""
    half = round(SHELLS * SHELL_WIDTH * VOXELS_PER_RANGE)
    side = csda_range / VOXELS_PER_RANGE
    grid = {"size": [2 * half] * 3, "spacing_mm": [side] * 3, "origin_mm": [side * (0.5 - half)] * 3}
    case = {
        "phantom": grid | {"material": "water_75"},
        # The kernels and their ranges are older than ICRU Report 90, which raised the I-value.
        "materials": {
            "water_75": {
                "density_g_cm3": 1,
                "mean_excitation_eV": 75,
                "mass_fractions": {"H": 0.111894, "O": 0.888106},
            }
        },
        "sources": [
            {"type": "point", "particle": "electron", "energy_MeV": energy, "position_mm": [0, 0, 0]}
        ],
    }
    shares = engine.run(case, histories).dose * 1e-6 * side**3 / (energy * JOULE_PER_MEV)
    for _ in range(3):
        shares = np.moveaxis(shares[half:] + shares[half - 1 :: -1], 0, 2)
    return shell_sums(shares) / SHELL_WIDTH


def kernel_test(engine: Engine, folder: Path, histories: float) -> Table:
    def row(name: str) -> tuple[list[str], bool]:
        published = np.loadtxt(folder / f"{name}-DPK.ascii", skiprows=1, max_rows=SHELLS)
        error = (
            100 * (scaled_kernel(engine, *KERNELS[name], histories) - published[:, 1]) / published[:, 1].max()
        )
        worst = np.abs(error).argmax()
        return [f"{KERNELS[name][0]:g}", f"{error[worst]:+.1f}", f"{published[worst, 0]:g}"], abs(
            error[worst]
        ) <= LIMIT

    columns = ["Energy, MeV", "Largest difference, % of peak", "At r/r₀"]
    return Table("Dose point kernels", columns, engine.map(row, KERNELS))
