"""Small inputs, in which no two axes are alike."""

import numpy as np
import voxgray as vg
from program import BACKEND

SPACING, ORIGIN = (4.0, 5.0, 6.0), (-22.0, -22.5, -21.0)
DEVICE = {"backend": BACKEND}
BEAM = {
    "type": "beam",
    "particle": "photon",
    "energy_MeV": 1.5,
    "position_mm": [0, -100, 0],
    "direction": [0, 1, 0],
    "field_mm": [24, 24],
}


def numbers():
    """[z, y, x]: tissue behind a layer of air, with bone on one side and lung on the other."""
    hu = np.full((8, 10, 12), 30, np.int16)
    hu[:, 0] = -1000
    hu[2:7, 3:5, :6] = 900
    hu[1:5, 4:8, 6:] = -700
    return hu


def image(array):
    return vg.Image(array, SPACING, ORIGIN)


def target():
    mask = np.zeros(numbers().shape, bool)
    mask[3:5, 5:8, 4:7] = True
    return mask


def case(ct=None, **more):
    return {
        "phantom": {"ct": image(numbers()) if ct is None else ct},
        "sources": [BEAM],
        "histories": 2000,
    } | more


def case_with_target(**more):
    return case(structures={"masks": [{"name": "Target", "image": image(target())}]}, **more)


def case_in_files(**more):
    """That of case_with_target, for the program."""
    image(numbers()).save("ct.nrrd", overwrite=True)
    image(target()).save("target.nrrd", overwrite=True)
    return case("ct.nrrd", structures={"masks": [{"name": "Target", "image": "target.nrrd"}]}, **more)


def assert_same_bits(a, b):
    assert a.dose.any()
    np.testing.assert_array_equal(a.dose, b.dose)
    np.testing.assert_array_equal(a.uncertainty, b.uncertainty)
