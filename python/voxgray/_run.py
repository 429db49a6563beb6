"""Running inputs: once, or many times on one phantom."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self, Unpack

from . import _core
from ._case import Case, case_for_core, encode
from ._errors import InputError
from ._listener import Listener
from ._options import CheckOptions, DeviceOptions, Path, Progress, ResumeOptions, RunOptions, SaveOptions
from ._result import Result


def run(case: Case, *, progress: Progress = None, **options: Unpack[RunOptions]) -> Result:
    """Simulates an input. Nothing is written unless `output` is given.

    Args:
        case: A dict in the input language, in which an Image or a SimpleITK image stands for any image file;
            or the path of a JSON file. Paths in a dict start from the current folder.
        progress: Whether to show a bar; by default only in terminals and notebooks. Or a function, which gets
            the share that is done, and may end the run by raising.

    Keyword Args:
        histories, seed: In place of the input's.
        uncertainty: Run until the mean relative uncertainty is this, such as 0.01. It is taken `above` a part
            of the maximum (0.5), on an `isodose` (for sealed sources, their prescription), `in_structure`, or
            is that `of_mean` dose of a structure, or of "all".
        time_limit_s: End with the histories so far.
        backend: "auto", "cuda" or "cpu". `threads` and `gpus` choose how many and which.
        variance_reduction: False gives analogue transport.
        first_history: For a job that takes a part of one seed's histories.
        output: A folder for the result, which takes the keywords of `Result.save`. It also gets a checkpoint
            after each `checkpoint_every_s` (300) and at Ctrl-C, from which `resume` goes on.
    """
    with Listener(progress) as listener:
        return Result(_core.run(*case_for_core(case), options, listener))


def resume(
    case: Case, folder: Path, *, progress: Progress = None, **options: Unpack[ResumeOptions]
) -> Result:
    """Goes on with the run in a folder, finished or not, and writes its result there.

    The case must give the same problem, with the same seed. `histories` counts the saved ones too. If the
    folder holds no run, one begins. The keywords are those of `run`.
    """
    return run(case, output=folder, resume=True, progress=progress, **options)


def merge(
    runs: Iterable[Path], output: Path, *, input: Path | None = None, **options: Unpack[SaveOptions]
) -> Result:
    """Adds up the saved runs of one problem, which hold different histories, into the folder `output`.

    `input` names the runs' input, in the few cases that need it. The keywords are those of `Result.save`.
    """
    return Result(_core.merge({**options, "runs": runs, "output": output, "input": input}, Listener()))


def check(case: Case, **options: Unpack[CheckOptions]) -> dict[str, Any]:
    """Reads an input and all its files, and returns what `voxgray check --json` writes. Nothing is run.

    It takes `histories`, `seed` and the device's keywords as `run` does. `maps` is a folder for each voxel's
    density and material.
    """
    return json.loads(_core.check(*case_for_core(case), options, Listener()))


def devices() -> dict[str, Any]:
    """The `cpu` and the `gpus` that this process could run on, and `why_no_gpu` if there is none."""
    return _core.devices(Listener())


class Simulator:
    """Keeps the phantom, the physics tables and the device between runs.

    Each run gives what `run` would, also after one that was refused or interrupted. The case's images are
    copied, so later changes to them have no effect. A Simulator does one run at a time; different ones may
    run in different threads.

    Args:
        case: As for `run`. It needs `sources`, but may leave the histories to the runs.

    Keyword Args:
        backend, threads, gpus: For all runs that do not give their own.
    """

    def __init__(self, case: Case, **device: Unpack[DeviceOptions]) -> None:
        self._device = device
        self._session: _core.Simulator | None = _core.open_simulator(*case_for_core(case), device, Listener())

    def run(
        self,
        sources: Sequence[Mapping[str, Any]] | None = None,
        *,
        progress: Progress = None,
        **options: Unpack[RunOptions],
    ) -> Result:
        """Runs the case, with `sources` in place of its own this once. The keywords are those of `run`."""
        if self._session is None:
            raise InputError("the simulator has been closed")
        text, arrays = (b"", {}) if sources is None else encode(sources, "sources")
        with Listener(progress) as listener:
            return Result(self._session.run(text, arrays, {**self._device, **options}, listener))

    def close(self) -> None:
        """Frees its memory, on the device too. Its results stay as they are."""
        self._session = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
