"""Holds dose-influence matrices to a direct run of the same fluence, and their variances to many seeds.

    influence.py [--histories N] [--seeds N]

The phantom is water with bone, lung and titanium, in air. The exit status is 1 if a figure is off.
"""

import argparse
import sys
import warnings

import numpy as np
import voxgray as vg

FLUENCE = 1e10
MOST_VARIANCE_ERROR = 0.03
MOST_STANDARD_ERRORS = 4
RADIATION = {
    "type": "beam",
    "particle": "photon",
    "spectrum": {"edges_MeV": [0.1, 1, 2, 3, 4, 6], "weights": [38, 31, 16, 9, 6]},
    "field_mm": [40, 40],
    "strength": {"fluence_per_cm2": FLUENCE},
}
BEAMS = [
    RADIATION | {"position_mm": [0, -200, 0], "direction": [0, 1, 0]},
    RADIATION | {"position_mm": [200, 100, 50], "direction": [-4, -2, -1]},
]


def phantom():
    z, y, x = 4 * (np.indices((30, 40, 40)) - np.reshape([14.5, 19.5, 19.5], (3, 1, 1, 1)))
    regions = [
        np.hypot(x, y) > 72,
        np.hypot(x - 8, z) + abs(y + 10) < 12,
        (y < -40) & (y > -52) & (x < 4),
        (x > 20) & (x < 52),
    ]
    labels = vg.Image(np.select(regions, [0, 1, 2, 3], 4), (4, 4, 4), (-78, -78, -58))
    return {
        "labels": labels,
        "tissues": dict(enumerate(["air", "titanium", "cortical_bone", "lung", "water"])),
    }


def beamlets_as_beams(matrix, weights):
    for row, weight in zip(matrix.beamlets, weights, strict=True):
        field = matrix.fields[row["field"]]
        offset = row["x_mm"] * np.array(field["x_axis"]) + row["y_mm"] * np.array(field["y_axis"])
        yield BEAMS[row["field"]] | {
            "position_mm": field["position_mm"] + offset,
            "field_mm": [row["width_mm"], row["height_mm"]],
            "strength": {"fluence_per_cm2": FLUENCE * weight},
        }


def against_a_direct_run(matrices, weights, histories):
    """The mean of the matrices, so that a bias would show; and the first alone, voxel by voxel."""
    case = {"phantom": phantom(), "sources": list(beamlets_as_beams(matrices[0], weights))}
    runs = [vg.run(case, histories=histories, seed=10**6 + seed) for seed in range(len(matrices))]
    direct = np.array([run.dose.ravel() for run in runs], float)
    summed = np.array([matrix.dose @ weights for matrix in matrices])
    tissue = runs[0].density().ravel() > 0.1
    both = (direct + summed).mean(axis=0)  # regions that one of them chose would favour its noise
    level = both / both[tissue].max()
    passed = True
    for name, low, high in (("over 20 %", 0.2, 1.1), ("2 to 20 %", 0.02, 0.2), ("under 2 %", 0, 0.02)):
        region = tissue & (level >= low) & (level < high)
        a, b = summed[:, region].sum(axis=1), direct[:, region].sum(axis=1)
        difference, error = (
            a.mean() / b.mean() - 1,
            np.sqrt((a.var(ddof=1) + b.var(ddof=1)) / len(a)) / b.mean(),
        )
        variance = matrices[0].variance @ weights**2 + (direct[0] * runs[0].uncertainty.ravel()) ** 2
        rms = np.sqrt(((summed[0] - direct[0])[region] ** 2).sum() / variance[region].sum())
        print(f"  {name} of the maximum: {100 * difference:+.3f} ± {100 * error:.3f} %; voxels: {rms:.3f} σ")
        passed &= abs(difference) < MOST_STANDARD_ERRORS * error
    return passed


def against_the_spread(matrices, weights):
    count = len(matrices)
    doses = [matrix.dose.astype(float) for matrix in matrices]
    mean = sum(doses).toarray() / count
    spread = (sum(dose.power(2) for dose in doses).toarray() - count * mean**2) / (count - 1)
    stated = sum(matrix.variance for matrix in matrices).toarray() / count
    level = mean / mean.max(axis=0)
    ratios = {}
    for name, low, high in (
        ("entries over 10 %", 0.1, 1.1),
        ("0.2 to 10 %", 0.002, 0.1),
        ("0.02 to 0.2 %", 2e-4, 0.002),
    ):
        chosen = (level >= low) & (level < high)
        ratios[name] = np.mean(spread[chosen] / stated[chosen])
    reached = mean @ weights > 0.02 * (mean @ weights).max()
    summed = np.array([dose @ weights for dose in doses])
    ratios["weighted sums"] = np.mean(summed.var(axis=0, ddof=1)[reached] / (stated @ weights**2)[reached])
    print(
        "  variance over seeds, over that stated: "
        + "; ".join(f"{name} {ratio:.4f}" for name, ratio in ratios.items())
    )
    return all(abs(ratio - 1) < MOST_VARIANCE_ERROR for ratio in ratios.values())


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--histories", type=float, default=1e6, help="of each beamlet")
    parser.add_argument("--seeds", type=int, default=40)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", vg.DoseWarning)

    passed = True
    for options in ({"threshold": 0}, {"threshold": 0.002}):
        matrices = [
            vg.influence(
                {"phantom": phantom(), "sources": BEAMS},
                beamlet_mm=10,
                histories_per_beamlet=arguments.histories,
                seed=seed,
                **options,
            )
            for seed in range(arguments.seeds)
        ]
        weights = np.random.default_rng(1).uniform(0, 2, len(matrices[0].beamlets))
        print(f"{options}, on {matrices[0].record['device']}:")
        passed &= against_a_direct_run(matrices, weights, arguments.histories * len(weights))
        passed &= against_the_spread(matrices, weights)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
