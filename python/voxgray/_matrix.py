"""A dose-influence matrix."""

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core, _html
from ._dvh import Dvh
from ._errors import InputError
from ._files import dvh
from ._image import Image, real_array, triple
from ._listener import Listener
from ._options import Path

if TYPE_CHECKING:
    from scipy.sparse import csc_array

FORMAT_VERSION = 1


class Region(NamedTuple):
    """A structure, as rows of a matrix."""

    rows: NDArray[np.int32]
    fractions: NDArray[np.float32]
    """Of each of those voxels, the part that lies in the structure."""


class InfluenceMatrix:
    """The dose of each beamlet in each voxel. `influence` and `load_influence` make one.

    Attributes:
        dose: SciPy CSC, voxels × beamlets, in float32. Its rows are in the order of `dose.ravel()`.
        variance: That of each entry, in float64. The columns are independent, so `variance @ weights**2` is
            the variance of `dose @ weights`. The two share their indices, so copy one before you prune it.
        beamlets: A table with a row for each column: `field`, `x_mm`, `y_mm`, `width_mm`, `height_mm`,
            `histories` and `tail_share`.
        fields: For each direction, its source, its axes and, for a plan, its angles.
        structures: The rows of each structure that the case scores.
        grid_shape: That of a dose, [z, y, x].
        tail_share: The part of the energy that lay under the threshold.
        dropped_share: The part that is missing: that one with `tail="drop"`, and else 0.
        record: How the matrix was made.
    """

    def __init__(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        from scipy.sparse import csc_array  # it takes longer to import than all the rest

        self.record: dict[str, Any] = json.loads(arrays["record"].item())
        if (version := self.record["format_version"]) != FORMAT_VERSION:
            raise InputError(f"its format is of version {version}, and this release reads {FORMAT_VERSION}")
        self._arrays = dict(arrays)
        self.fields: list[dict[str, Any]] = self.record["fields"]
        self.beamlets: NDArray[np.void] = arrays["beamlets"]
        self.dose_unit: str = self.record["dose_unit"]
        self.tail_share: float = self.record["tail_share"]
        self.dropped_share: float = self.record["dropped_share"]
        phantom = self.record["phantom"]
        self.grid_shape: tuple[int, ...] = tuple(reversed(phantom["size"]))
        self.spacing_mm = triple(phantom["spacing_mm"], "spacing_mm")
        self.origin_mm = triple(phantom["origin_mm"], "origin_mm")

        rows, starts = arrays["indices"].astype(arrays["indptr"].dtype, copy=False), arrays["indptr"]
        rows.flags.writeable = starts.flags.writeable = False

        def sparse(values: NDArray[Any]) -> csc_array:
            matrix = csc_array((values, rows, starts), shape=tuple(arrays["shape"]))
            matrix.has_canonical_format = True
            return matrix

        self.dose: csc_array = sparse(arrays["data"])
        self.variance: csc_array = sparse(arrays["variance"])

        ends = arrays["structure_indptr"]
        self.structures = {
            structure["name"]: Region(
                arrays["structure_indices"][start:end], arrays["structure_fractions"][start:end]
            )
            for structure, start, end in zip(
                self.record.get("structures", []), ends[:-1], ends[1:], strict=True
            )
        }

    def dose_of(self, weights: ArrayLike) -> Image:
        """The dose of a weight for each beamlet, with its uncertainty."""
        weights = real_array(weights, "`weights`").astype(float)
        count = self.dose.shape[1]
        if weights.shape != (count,):
            raise InputError(f"`weights` has the shape {weights.shape}; expected ({count},)")
        if not (np.isfinite(weights) & (weights >= 0)).all():
            raise InputError("`weights` has a value that is negative or not finite; expected 0 or more")
        # With weights in float64, SciPy would first copy the whole matrix to that type.
        dose = (self.dose @ weights.astype(np.float32)).reshape(self.grid_shape)
        sigma = np.sqrt(self.variance @ weights**2).reshape(self.grid_shape)
        relative = np.divide(sigma, dose, out=np.ones_like(dose), where=dose > 0)
        return Image(dose, self.spacing_mm, self.origin_mm, unit=self.dose_unit, uncertainty=relative)

    def dvh(self, weights: ArrayLike) -> Dvh:
        """The DVHs of the case's structures, for a weight for each beamlet."""
        masks = {name: self._mask(region) for name, region in self.structures.items() if region.rows.size}
        if not masks:
            raise InputError("the matrix has no structures; give the case some, or use voxgray.dvh")
        return dvh(self.dose_of(weights), masks)

    def _mask(self, region: Region) -> Image:
        """On the smallest box that holds it, since a patient may have a hundred."""
        cells = np.array(np.unravel_index(region.rows, self.grid_shape))
        low = cells.min(axis=1)
        mask = np.zeros(cells.max(axis=1) - low + 1, np.float32)
        mask[tuple(cells - low[:, None])] = region.fractions
        return Image(mask, self.spacing_mm, np.add(self.origin_mm, low[::-1] * self.spacing_mm))

    def for_matrad(self) -> "csc_array":
        """A copy of `dose` as MATLAB and matRad need it: in float64, with rows that run y fastest."""
        slices, height, width = self.grid_shape
        rows = np.arange(self.dose.shape[0]).reshape(slices, height, width).transpose(0, 2, 1).ravel()
        matrix = self.dose[rows, :].astype(np.float64)
        matrix.sort_indices()
        return matrix

    def _current_arrays(self) -> dict[str, NDArray[Any]]:
        """Those of the file, with the values that the user may have scaled since."""
        if any(
            not np.array_equal(each.indptr, self._arrays["indptr"]) for each in (self.dose, self.variance)
        ):
            raise InputError("`dose` or `variance` has other entries now; save it with scipy.sparse.save_npz")
        return self._arrays | {"data": self.dose.data, "variance": self.variance.data}

    def save(self, path: Path, *, overwrite: bool = False) -> None:
        """Writes the .npz file that `voxgray influence` would."""
        arrays = self._current_arrays()
        parts = [
            (
                name,
                repr(np.lib.format.dtype_to_descr(array.dtype)),
                array.shape,
                array.reshape(-1).view(np.uint8),
            )
            for name, array in arrays.items()
        ]
        _core.save_influence(parts, path, {"overwrite": overwrite}, Listener())

    def __reduce__(self) -> tuple[type, tuple[object]]:
        return InfluenceMatrix, (self._current_arrays(),)  # or the doses would be pickled twice

    def _rows(self) -> list[tuple[str, str]]:
        record = self.record
        fate = "dropped" if record["tail"] == "drop" else "sampled"
        return [
            ("Fields", str(len(self.fields))),
            ("Beamlets", f"{len(self.beamlets)} of {record['beamlet_mm']:g} mm"),
            ("Voxels", _html.grid_text(self.grid_shape, self.spacing_mm)),
            ("Entries", f"{self.dose.nnz:.3g}, in {self.dose_unit}"),
            ("Histories", f"{record['histories_per_beamlet']:.4g} for each beamlet, on {record['device']}"),
            ("Under threshold", f"{100 * self.tail_share:.3g} % of the energy, which is {fate}"),
            *(("Warning", warning) for warning in record["warnings"]),
        ]

    def __repr__(self) -> str:
        return "\n".join(
            ["voxgray.InfluenceMatrix", *(f"  {label:<18}{text}" for label, text in self._rows())]
        )

    def _repr_html_(self) -> str:
        return _html.table(self._rows())
