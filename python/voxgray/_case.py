"""Turns an input that is made of Python objects into JSON, with its images beside it."""

import json
import math
import os
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from . import _core
from ._errors import InputError
from ._image import as_image, copy_for_core
from ._options import Path

Case: TypeAlias = Mapping[str, Any] | Path
"""An input, in the language of docs/input.md: a dict, or the path of a JSON file."""

MAX_DEPTH = 16  # as for a file
MAX_VALUES = 4_000_000  # more would not fit the 8 MiB that the text may have


def _spectrum_of_spekpy(model: Any) -> dict[str, list[float]]:
    """A SpekPy model gives the photons in bins of one width, and the keV at the bins' centres."""
    centres, photons = (np.asarray(each, dtype=float) for each in model.get_spectrum(diff=False))
    half = (centres[1] - centres[0]) / 2
    edges = np.append(centres - half, centres[-1] + half) / 1000
    edges[0] = max(edges[0], 0.001)  # a shifted first bin reaches below the least energy
    return {"edges_MeV": edges.tolist(), "weights": (photons / photons.max()).tolist()}


class _Encoder:
    """Each image becomes {"array": NAME}, where NAME is its place in the input, such as "phantom.ct"."""

    def __init__(self) -> None:
        self.arrays: dict[str, _core.Array] = {}
        # A label map that many masks name is copied once. Each image is kept, or another could get its id.
        self._known: dict[int, tuple[object, str]] = {}
        self._values = 0

    def plain(self, value: object, place: str, depth: int = 0) -> object:
        self._values += 1
        if depth > MAX_DEPTH or self._values > MAX_VALUES:
            raise InputError(
                f"input: at {place}, it is nested over {MAX_DEPTH} deep or has over {MAX_VALUES} values"
            )
        if isinstance(value, np.ndarray | np.generic):
            if value.ndim > 1:
                raise InputError(
                    f"input: {place} is an array that does not say where it lies; "
                    "expected voxgray.Image(array, spacing_mm, origin_mm)"
                )
            value = value.tolist()
        if isinstance(value, float) and not math.isfinite(value):
            raise InputError(f"input: {place} is {value}; expected a finite number")
        if value is None or isinstance(value, str | int | float):
            return value
        if isinstance(value, Mapping):
            return self._members(value, place, depth + 1)
        if isinstance(value, Sequence) and not isinstance(value, bytes | bytearray):
            return [self.plain(item, f"{place}[{index}]", depth + 1) for index, item in enumerate(value)]
        if isinstance(value, os.PathLike):
            return os.fsdecode(value)
        if place.endswith(".spectrum") and hasattr(value, "get_spectrum"):
            return _spectrum_of_spekpy(value)
        return {"array": self._name_of_image(value, place)}

    def _members(self, mapping: Mapping[object, object], place: str, depth: int) -> dict[str, object]:
        members = {}
        for key, member in mapping.items():
            # The labels of a table may come from np.unique, and so be floats or truth values.
            is_label = isinstance(key, float | np.floating | bool | np.bool_) and float(key).is_integer()
            name = f"{key:.0f}" if is_label else str(key)
            own_place = f"{place}.{name}" if place else name
            if name in members:
                raise InputError(f"input: {own_place} stands twice")
            members[name] = self.plain(member, own_place, depth)
        return members

    def _name_of_image(self, value: object, place: str) -> str:
        if id(value) not in self._known:
            try:
                image = as_image(value)
                if image is not None:
                    self.arrays[place] = copy_for_core(image, "the array")
            except InputError as error:
                raise InputError(f"input: {place}: {error}") from None
            if image is None:
                raise InputError(
                    f"input: {place} is of the type {type(value).__name__}; "
                    "expected a number, a text, a list, a dict, a path or an image"
                )
            self._known[id(value)] = value, place
        return self._known[id(value)][1]


def encode(value: object, place: str = "") -> tuple[bytes, dict[str, _core.Array]]:
    encoder = _Encoder()
    return json.dumps(encoder.plain(value, place)).encode(), encoder.arrays


def case_for_core(case: Case) -> tuple[bytes | Path, dict[str, _core.Array]]:
    if isinstance(case, Mapping):
        return encode(case)
    if isinstance(case, str | os.PathLike):
        return case, {}
    raise InputError(f"`case` is of the type {type(case).__name__}; expected a dict or a path")
