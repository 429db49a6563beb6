"""A batch of training data: random phantoms from arrays, each with a noisy dose and a finer one."""

import sys

import numpy as np
import voxgray as vg
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter

HISTORIES = float(sys.argv[1]) if len(sys.argv) > 1 else 1e6
SAMPLES, SIDE = 4, 32
random = np.random.default_rng(1)
beam = {
    "type": "beam",
    "particle": "photon",
    "energy_MeV": 2,
    "position_mm": [62, 62, -10],
    "direction": [0, 0, 1],
    "field_mm": [60, 60],
    "strength": {"fluence_per_cm2": 1e11},
}

batch: dict[str, list[NDArray[np.float32]]] = {"density": [], "noisy": [], "fine": [], "uncertainty": []}
for sample in range(SAMPLES):
    blobs = gaussian_filter(random.normal(size=(SIDE,) * 3), sigma=3)
    density = np.clip(1 + 0.4 * blobs / blobs.std(), 0.2, 1.8)
    phantom = {"densities_g_cm3": vg.Image(density, spacing_mm=(4, 4, 4)), "material": "water"}
    with vg.Simulator({"phantom": phantom, "sources": [beam]}) as simulator:
        # With one seed, the fine dose would hold the noisy one's histories, and share its noise.
        noisy = simulator.run(histories=round(HISTORIES / 20), seed=2 * sample)
        fine = simulator.run(histories=HISTORIES, seed=2 * sample + 1)
    for name, array in zip(batch, (fine.density(), noisy.dose, fine.dose, fine.uncertainty), strict=True):
        batch[name].append(array.copy())  # a result's own arrays would keep its tally in memory

np.savez("training.npz", allow_pickle=False, **{name: np.stack(arrays) for name, arrays in batch.items()})
print(f"training.npz has {SAMPLES} samples of {SIDE}³ voxels, in {fine.dose_unit}")
