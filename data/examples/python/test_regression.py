"""A regression test for pytest: a calculation must still give the dose that was stored.

Run this file with Python to store the dose again, after a change that was meant.
"""

from pathlib import Path

import voxgray as vg

STORED = Path(__file__).with_name("stored.3ddose")  # this format holds the uncertainty too


def calculate(histories: float, seed: int, bone_density: float = 1.85) -> vg.Result:
    bone = {"type": "box", "min_mm": [-30, -30, 10], "max_mm": [30, 30, 20], "material": "cortical_bone"}
    phantom = {
        "size": [3, 3, 8],
        "spacing_mm": [20, 20, 5],
        "origin_mm": [-20, -20, 2.5],
        "material": "water",
    }
    beam = {
        "type": "beam",
        "particle": "photon",
        "energy_MeV": 0.06,
        "position_mm": [0, 0, -1],
        "direction": [0, 0, 1],
    }
    case = {
        "phantom": phantom | {"shapes": [bone | {"density_g_cm3": bone_density}]},
        "sources": [beam | {"field_mm": [60, 60]}],
    }
    return vg.run(case, histories=histories, seed=seed)


def compared(result: vg.Result) -> vg.Comparison:
    """By statistics, and not bit by bit, so that the test holds on any back end and in later releases."""
    return vg.compare(STORED, result, tolerance=0.02, mean_tolerance=0.01)


def test_the_dose_is_as_stored() -> None:
    assert compared(calculate(2e6, seed=2))


def test_a_lighter_bone_would_be_noticed() -> None:
    assert compared(calculate(2e6, seed=2, bone_density=1.6)).verdict == "FAILED"


if __name__ == "__main__":
    vg.convert(calculate(3e7, seed=1), STORED, overwrite=True)
