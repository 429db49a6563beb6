"""An array that knows where it lies."""

import sys
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._errors import InputError
from ._options import Path, Triple

if TYPE_CHECKING:
    import SimpleITK
    from matplotlib.figure import Figure

UNIT_KEY = "voxgray_unit"  # in the header of an image, and so in the metadata of SimpleITK


def real_array(values: object, name: str) -> NDArray[Any]:
    """Of any real type, and not copied if it is an array already."""
    if np.ma.is_masked(values):
        raise InputError(f"{name} has masked values; expected a number for each, as `filled` gives")
    try:
        array = np.asarray(values)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} is no array: {error}") from error
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} has the type {array.dtype}; expected real numbers")
    return array


def _check_finite(array: NDArray[Any], name: str) -> None:
    if array.dtype.kind != "f" or (np.isfinite(array.min()) and np.isfinite(array.max())):
        return
    wrong = ~np.isfinite(array)
    first = [int(index) for index in np.unravel_index(wrong.argmax(), array.shape)]
    raise InputError(
        f"{name} is NaN or infinite in {wrong.sum()} of its voxels, first at {first}; expected finite numbers"
    )


def _volume(values: object, name: str) -> NDArray[Any]:
    array = real_array(values, name)
    if array.ndim != 3 or array.size == 0:
        raise InputError(f"{name} has the shape {array.shape}; expected three axes, [z, y, x]")
    _check_finite(array, name)
    return array


def triple(values: object, name: str) -> Triple:
    array = real_array(values, name)
    if array.shape != (3,) or not np.isfinite(array).all():
        raise InputError(f"{name} is {values!r}; expected three finite numbers, (x, y, z)")
    x, y, z = map(float, array)
    return x, y, z


def _direction(values: object) -> NDArray[np.float64]:
    array = real_array(values, "`direction`").astype(float)
    if array.shape in {(9,), (3, 3)}:
        array = array.reshape(3, 3)
        if np.allclose(np.linalg.norm(array, axis=0), 1, atol=1e-3, rtol=0):
            return array
    raise InputError(f"`direction` is {values!r}; expected a 3 x 3 matrix whose columns have the length 1")


class Image:
    """A CT, a label map, densities, a mask, an activity or a dose. It stands wherever an image file could.

    Args:
        array: The values, as [z, y, x], of any real type and memory order. They are not copied until they are
            used. NaN is refused.
        spacing_mm: The sides of a voxel, as (x, y, z).
        origin_mm: The centre of the voxel [0, 0, 0], as (x, y, z).
        direction: As in SimpleITK: a matrix whose columns are the directions of the array's x, y and z axes
            in the patient (LPS). By default they are the patient's own.
        unit: That of the values, such as "HU" or "Gy". It scales nothing.
        uncertainty: Of a dose: each voxel's relative standard uncertainty.
    """

    def __init__(
        self,
        array: ArrayLike,
        spacing_mm: ArrayLike,
        origin_mm: ArrayLike = (0, 0, 0),
        *,
        direction: ArrayLike | None = None,
        unit: str = "",
        uncertainty: ArrayLike | None = None,
    ) -> None:
        self.array = _volume(array, "the image")
        self.spacing_mm = triple(spacing_mm, "`spacing_mm`")
        self.origin_mm = triple(origin_mm, "`origin_mm`")
        self.direction = np.eye(3) if direction is None else _direction(direction)
        self.unit = unit
        self.uncertainty = None if uncertainty is None else _volume(uncertainty, "`uncertainty`")
        if min(self.spacing_mm) <= 0:
            raise InputError(f"`spacing_mm` is {self.spacing_mm}; expected positive numbers")
        if not isinstance(unit, str) or not unit.isprintable():
            raise InputError(f'`unit` is {unit!r}; expected a line of text, such as "Gy"')
        if self.uncertainty is not None and self.uncertainty.shape != self.array.shape:
            shapes = self.uncertainty.shape, self.array.shape
            raise InputError("`uncertainty` has the shape {}; expected the image's, {}".format(*shapes))

    @classmethod
    def from_sitk(cls, image: "SimpleITK.Image") -> "Image":
        """A copy of a SimpleITK image. The functions of this package also take one as it is."""
        import SimpleITK

        return _of_sitk(image, SimpleITK.GetArrayFromImage)

    def to_sitk(self) -> "SimpleITK.Image":
        """A copy, as a SimpleITK image."""
        import SimpleITK

        is_usual = self.array.dtype.isnative and self.array.dtype.char not in "?eg"  # as SimpleITK takes them
        values = (
            self.array
            if is_usual
            else self.array.astype(np.uint8 if self.array.dtype == bool else np.float32)
        )
        image = SimpleITK.GetImageFromArray(values)
        image.SetSpacing(self.spacing_mm)
        image.SetOrigin(self.origin_mm)
        image.SetDirection(self.direction.ravel().tolist())
        if self.unit:
            image.SetMetaData(UNIT_KEY, self.unit)
        return image

    def save(self, path: Path, *, overwrite: bool = False) -> None:
        """Writes the values in the format that the name's extension says; `convert` has more options."""
        from ._files import convert

        convert(self, path, overwrite=overwrite)

    def plot(self, point_mm: ArrayLike | None = None) -> "Figure":
        """Draws the three planes through a point (x, y, z), by default the maximum, with matplotlib."""
        from ._plots import plot_planes

        return plot_planes(self, None if point_mm is None else triple(point_mm, "`point_mm`"))

    def __repr__(self) -> str:
        return (
            f"<voxgray.Image {self.array.dtype} {list(self.array.shape)}, "
            f"spacing_mm={self.spacing_mm}, origin_mm={self.origin_mm}>"
        )


def _of_sitk(image: "SimpleITK.Image", get_array: Any) -> Image:
    if image.GetDimension() != 3 or image.GetNumberOfComponentsPerPixel() != 1:
        raise InputError(
            f"the image has {image.GetDimension()} dimensions and {image.GetNumberOfComponentsPerPixel()} "
            "values a voxel; expected 3 and 1"
        )
    unit = image.GetMetaData(UNIT_KEY) if image.HasMetaDataKey(UNIT_KEY) else ""
    return Image(
        get_array(image), image.GetSpacing(), image.GetOrigin(), direction=image.GetDirection(), unit=unit
    )


def as_image(value: object) -> Image | None:
    """None unless the value is an image. That of a SimpleITK image is a view, and must not outlive it."""
    sitk = sys.modules.get("SimpleITK")  # whoever has such an image has imported it
    if sitk is not None and isinstance(value, sitk.Image):
        return _of_sitk(value, sitk.GetArrayViewFromImage)
    return value if isinstance(value, Image) else None


def copy_for_core(image: Image, name: str, values: NDArray[Any] | None = None) -> _core.Array:
    """The image, or other values on its voxels, as float32 in the compiled module's own memory."""
    # Its attributes may have been changed since it was made.
    values = image.array if values is None else values
    image = Image(values, image.spacing_mm, image.origin_mm, direction=image.direction, unit=image.unit)
    steps = (image.direction * image.spacing_mm).T.tolist()
    copy = _core.blank_array(name, image.array.shape[::-1], image.origin_mm, steps, image.unit)
    with np.errstate(over="ignore"):
        np.copyto(copy.values, image.array, casting="unsafe")
    if image.array.dtype.kind == "f" and image.array.itemsize > 4:
        _check_finite(copy.values, f"{name}, as float32,")
    return copy
