"""The keywords that several functions share. They are the flags of docs/commands.md."""

import os
from collections.abc import Callable, Iterable
from typing import Literal, TypeAlias, TypedDict

Path: TypeAlias = str | os.PathLike[str]
Triple: TypeAlias = tuple[float, float, float]
Fraction: TypeAlias = float | str
"""0.01, or "1%"."""
Progress: TypeAlias = bool | Callable[[float], object] | None
"""Whether to show a bar, or a function that gets the share that is done. None shows one to people only."""


class DeviceOptions(TypedDict, total=False):
    backend: Literal["auto", "cuda", "cpu"] | str
    threads: int | None
    gpus: int | Iterable[int] | None


class TransportOptions(DeviceOptions, total=False):
    seed: int | None
    variance_reduction: bool | Literal["auto", "off"]


class CheckOptions(TransportOptions, total=False):
    histories: float | None
    maps: Path | None
    overwrite: bool


class SaveOptions(TypedDict, total=False):
    formats: str | Iterable[str]
    dicom_bits: Literal[16, 32] | None
    maps: bool
    report: bool
    checkpoint: bool
    overwrite: bool


class ResumeOptions(TransportOptions, SaveOptions, total=False):
    histories: float | None
    uncertainty: Fraction | None
    above: Fraction | None
    in_structure: str | None
    of_mean: str | None
    isodose: float | None
    time_limit_s: float | None
    first_history: float | None
    checkpoint_every_s: float | None


class RunOptions(ResumeOptions, total=False):
    output: Path | None
    resume: bool


class InfluenceOptions(TransportOptions, total=False):
    target_margin_mm: float | None
    arc_step_deg: float | None
    threshold: Fraction | None
    tail: Literal["sample", "drop"]
    output: Path | None
    overwrite: bool


class SValueOptions(TransportOptions, total=False):
    histories: float | None
    uncertainty: Fraction | None
    above: Fraction | None
    output: Path | None
    overwrite: bool


class VerifyOptions(DeviceOptions, total=False):
    plan: str | Iterable[str]
    body: str | None
    target: str | Iterable[str]
    dose_to: Literal["medium", "water"] | None
    voxel_mm: float | None
    uncertainty: Fraction | None
    histories: float | None
    seed: int | None
    accept: str | Iterable[str]
    anonymous: bool
    overwrite: bool


class CompareOptions(TypedDict, total=False):
    threshold: Fraction | None
    accept: str | Iterable[str]
    ignore_frame: bool
    tolerance: Fraction | None
    mean_tolerance: Fraction | None
    require_conclusive: bool
    local: bool
    no_interpolation: bool
    normalisation: float | None
    pass_rate: Fraction | None
    gamma_map: Path | None
    report: Path | None
    structures: Path | Iterable[Path]
    ct: Path | None
    overwrite: bool
