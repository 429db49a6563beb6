"""A parameter sweep: how deep electrons of each energy reach in water.

A Simulator keeps the phantom and the device, so each further run costs little more than its transport.
"""

import sys

import matplotlib.pyplot as plt
import numpy as np
import voxgray as vg

HISTORIES = float(sys.argv[1]) if len(sys.argv) > 1 else 2e5
tank = {"size": [21, 21, 60], "spacing_mm": [10, 10, 2], "origin_mm": [-100, -100, 1], "material": "water"}
beam = {
    "type": "beam",
    "particle": "electron",
    "position_mm": [0, 0, -1],
    "direction": [0, 0, 1],
    "field_mm": [150, 150],
}

with vg.Simulator({"phantom": tank, "sources": [beam | {"energy_MeV": 18}]}) as simulator:
    for energy in (6, 9, 12, 15, 18):
        result = simulator.run(sources=[beam | {"energy_MeV": energy}], histories=HISTORIES)
        depths = result.origin_mm[2] + result.spacing_mm[2] * np.arange(len(result.dose))
        curve = result.dose[:, 7:14, 7:14].mean(axis=(1, 2))  # the array is [z, y, x]
        curve /= curve.max()

        last = np.flatnonzero(curve > 0.5)[-1]
        r50 = np.interp(0.5, curve[[last + 1, last]], depths[[last + 1, last]])
        print(f"{energy:2} MeV: half the maximum at {r50:.1f} mm")
        plt.plot(depths, 100 * curve, label=f"{energy} MeV")

plt.gca().set(xlabel="Depth, mm", ylabel="Dose, % of the maximum")
plt.legend()
plt.savefig("sweep.png")
