"""Quick looks, with matplotlib. It is imported only when something is drawn."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from ._dvh import Dvh
from ._errors import InputError
from ._image import Image
from ._options import Triple

# Each plane's name, and the patient's axes that run across it and up it.
PLANES = (("axial", 0, 1), ("coronal", 0, 2), ("sagittal", 1, 2))
FAINTEST = 0.02  # of the maximum; under it, only the phantom is shown


def _literal(text: str) -> str:
    return text.replace("$", r"\$")  # or matplotlib would typeset what stands between two


def _cell_at(image: Image, point: Triple | None) -> list[int]:
    """As (x, y, z)."""
    if point is None:
        return [int(index) for index in reversed(np.unravel_index(image.array.argmax(), image.array.shape))]
    cell = np.rint(np.subtract(point, image.origin_mm) / image.spacing_mm)
    if (cell < 0).any() or (cell >= image.array.shape[::-1]).any():
        raise InputError(f"`point_mm` is {point}, which lies beyond the image")
    return [int(index) for index in cell]


def plot_planes(
    image: Image, point: Triple | None, backdrop: NDArray[Any] | None = None, highest: float | None = None
) -> Figure:
    """`backdrop` has the densities of the image's voxels."""
    if not np.allclose(image.direction, np.eye(3), atol=1e-4):
        raise InputError("only an image along the patient's axes can be drawn; save it, and read it again")
    cell = _cell_at(image, point)
    low = np.subtract(image.origin_mm, np.multiply(image.spacing_mm, 0.5))
    high = low + np.multiply(image.spacing_mm, image.array.shape[::-1])
    lowest, highest = min(float(image.array.min()), 0), highest or float(image.array.max()) or 1

    figure, axes = plt.subplots(1, 3, figsize=(12, 4), layout="constrained")
    for ax, (name, across, up) in zip(axes, PLANES, strict=True):
        normal = 3 - across - up
        place: dict[str, Any] = {"origin": "lower", "extent": (low[across], high[across], low[up], high[up])}
        plane = image.array.take(cell[normal], axis=2 - normal).astype(float)
        opacity = 1.0
        if backdrop is not None:
            ax.imshow(backdrop.take(cell[normal], axis=2 - normal), cmap="gray", vmin=0, vmax=2, **place)
            plane, opacity = np.ma.masked_less(plane, FAINTEST * highest), 0.75
        colours = "gray" if image.unit == "HU" else "inferno"
        drawn = ax.imshow(plane, cmap=colours, vmin=lowest, vmax=highest, alpha=opacity, **place)
        depth = image.origin_mm[normal] + cell[normal] * image.spacing_mm[normal]
        ax.set(
            title=f"{name}, {'xyz'[normal]} = {depth:g} mm",
            xlabel=f"{'xyz'[across]}, mm",
            ylabel=f"{'xyz'[up]}, mm",
        )
    axes[0].invert_yaxis()  # the patient's front is up, as in a viewer
    figure.colorbar(drawn, ax=axes, label=_literal(image.unit), shrink=0.8)
    return figure


def plot_dvh(dvh: Dvh, ax: Axes | None) -> Figure:
    if not dvh:
        raise InputError("there is no structure to draw; give the case `structures`, or use voxgray.dvh")
    if ax is None:
        _, ax = plt.subplots(layout="constrained")
    drawn = [each for each in dvh.values() if each.volume_cm3 > 0]
    lines = [ax.plot(each.doses, 100 * each.volume_shares)[0] for each in drawn]
    ax.legend(lines, [_literal(each.name) for each in drawn])
    unit = f", {_literal(dvh.dose_unit)}" if dvh.dose_unit else ""
    ax.set(xlabel=f"Dose{unit}", ylabel="Volume, %", xlim=(0, None), ylim=(0, 102))
    ax.grid(alpha=0.3)
    return ax.figure.figure
