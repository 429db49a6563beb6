"""Calculates and opens dose-influence matrices."""

import ast
import pathlib
import zipfile
from collections.abc import Iterable
from typing import Unpack

import numpy as np

from . import _core
from ._case import Case, case_for_core
from ._errors import InputError
from ._listener import Listener
from ._matrix import InfluenceMatrix
from ._options import InfluenceOptions, Path, Progress


def influence(
    case: Case,
    *,
    beamlet_mm: float | None = None,
    histories_per_beamlet: float | None = None,
    target: str | Iterable[str] | None = None,
    progress: Progress = None,
    **options: Unpack[InfluenceOptions],
) -> InfluenceMatrix:
    """Cuts the case's beams or plan into beamlets, and calculates the dose of each in each voxel.

    With all weights 1, the beamlets of beams add up to the dose of the case. The weight of a plan's beamlet
    is in MU.

    Args:
        beamlet_mm: The side of a beamlet, at a beam's `field_distance_mm` or a plan's isocentre (5).
        histories_per_beamlet: By default, the beamlets share the case's histories.
        target: Keep only the beamlets that see these structures, or come within `target_margin_mm`.

    Keyword Args:
        threshold: A part of each beamlet's maximum; 0 keeps all doses. By default 0.002, or 0 if the
            matrix is small.
        tail: What becomes of the doses under it. "sample", the default, keeps a random few, and raises them
            so that no dose is lost on average. "drop" loses them.
        arc_step_deg: Between the fields that stand for an arc; 10 by default.
        output: An .npz file to write, and whether to `overwrite` it.
        seed, backend, threads, gpus, variance_reduction: As for `run`.
    """
    chosen = {
        **options,
        "beamlet_mm": beamlet_mm,
        "histories_per_beamlet": histories_per_beamlet,
        "target": target,
    }
    with Listener(progress) as listener:
        parts = _core.influence(*case_for_core(case), chosen, listener)
    # Not data.view: SciPy copies a view whose base has many more elements.
    return InfluenceMatrix(
        {
            name: np.frombuffer(data.data, np.dtype(ast.literal_eval(kind))).reshape(shape)
            for name, kind, shape, data in parts
        }
    )


def load_influence(path: Path) -> InfluenceMatrix:
    """Opens the file that `voxgray influence` or `InfluenceMatrix.save` wrote."""
    try:
        with pathlib.Path(path).open("rb") as stream, np.lib.npyio.NpzFile(stream) as file:
            matrix = InfluenceMatrix(dict(file))
        matrix.dose.check_format()  # SciPy's products trust the indices
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (OSError, zipfile.BadZipFile, EOFError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path}: cannot be read as a dose-influence matrix: {error}") from error
    return matrix
