"""Tests a dose against a reference."""

import json
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from . import _core, _html
from ._files import Dose, dose_for_core
from ._listener import Listener
from ._options import CompareOptions


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """It is true if it passed, so `assert compare(...)` tests that, and shows the figures if it fails."""

    passed: bool
    conclusive: bool
    """False if no difference was found, but agreement was not shown either."""
    verdict: str
    """PASSED, FAILED or INCONCLUSIVE, with what was accepted."""
    objections: list[str]
    """Why agreement was not shown, and what would settle it."""
    rows: list[tuple[str, str]]
    """The figures in words, as `voxgray compare` prints them."""
    record: dict[str, Any]
    """All the figures, as `voxgray compare --json` writes them."""
    pass_rate: float | None = None
    gamma: NDArray[np.float32] | None = None
    """On the reference's voxels, along the patient's axes: 0 to 2, or -1 where it was left out."""

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return "\n".join([self.verdict, *(f"  {label:<18}{text}" for label, text in self.rows)])

    def _repr_html_(self) -> str:
        return _html.table([("Result", self.verdict), *self.rows])


def compare(
    reference: Dose, evaluated: Dose, *, gamma: str | None = None, **options: Unpack[CompareOptions]
) -> Comparison:
    """Tests a dose against a reference, allowing for the noise of both. Not passing is no error.

    Args:
        reference, evaluated: Each is a Result, an Image, a SimpleITK image, or the path of a run's folder, an
            RTDOSE, a .3ddose file or an image.
        gamma: Judge by the gamma index, with criteria such as "2%,2mm", and not by statistics.

    Keyword Args:
        threshold: Leave out doses under this part of the maximum (0.1).
        accept: Objections to pass in spite of, such as "noise".
        ignore_frame: Compare doses that name different DICOM frames of reference.
        tolerance, mean_tolerance, require_conclusive: Only without gamma.
        local, normalisation, no_interpolation, pass_rate, gamma_map: Only with it.
        report: An HTML file to write, with DVHs of the files in `structures`, over the `ct`.
        overwrite: Replace a report or a map that is there.
    """
    doses = dose_for_core(reference, "the reference"), dose_for_core(evaluated, "the evaluated dose")
    fields = _core.compare(*doses, {**options, "gamma": gamma}, Listener())
    return Comparison(**fields | {"record": json.loads(fields["record"])})


def gamma(reference: Dose, evaluated: Dose, criteria: str, **options: Unpack[CompareOptions]) -> Comparison:
    """`compare`, by the gamma index, with criteria such as "3%,2mm"."""
    return compare(reference, evaluated, gamma=criteria, **options)
