"""Structures that would not fit in memory are refused, and those that only look large are not."""

import os
import resource

import nibabel
import numpy as np
from drawn_structures import contour, make_rtstruct
from program import Json, ProgramTest, small_case

SIDE = 128  # voxels of 1 mm from the origin on, so that a structure of them all takes 16 MiB


def cap_memory() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])  # each thread takes address space


class StructureMemory(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        self.write_image("dose.nii", np.ones((SIDE,) * 3), 1)

    def write_image(self, name: str, values: np.ndarray, spacing: float) -> None:
        affine = np.diag([-spacing, -spacing, spacing, 1])
        nibabel.Nifti1Image(values.astype("f4"), affine).to_filename(self.folder / name)

    def write_rois(self, corners: list[tuple[float, float]]) -> None:
        prism = [contour([(x, y, z) for x, y in corners]) for z in range(5, SIDE, 12)]
        rois = make_rtstruct([(f"ROI {i}", prism) for i in range(100)])
        rois.save_as(self.folder / "RS.dcm", write_like_original=False)

    def write_case(self, structures: Json) -> str:
        phantom = {"size": [SIDE] * 3, "spacing_mm": [1, 1, 1], "origin_mm": [0, 0, 0], "material": "water"}
        return self.write_input(small_case() | {"phantom": phantom, "structures": structures})

    def refused_for(self, file: str, *arguments: object) -> None:
        self.refused(f"{file}: with this file, the structures need about", *arguments, preexec_fn=cap_memory)

    def test_too_many_large_contours_are_refused(self) -> None:
        self.write_rois([(0, 0), (SIDE, 0), (SIDE, SIDE), (0, SIDE)])
        self.refused_for("RS.dcm", "dvh", "dose.nii", "RS.dcm")
        gamma = ["compare", "dose.nii", "dose.nii", "--gamma", "2%,2mm", "--no-interpolation"]
        self.refused_for("RS.dcm", *gamma, "--structures", "RS.dcm", "--report", "report.html")
        self.refused_for("RS.dcm", "check", self.write_case({"rtstruct": "RS.dcm"}), "--backend", "cpu")
        fewer = self.write_case({"rtstruct": "RS.dcm", "score": ["ROI 1", "ROI 2"]})
        self.voxgray("check", fewer, "--backend", "cpu", preexec_fn=cap_memory)

    def test_thin_contours_across_the_whole_grid_fit(self) -> None:
        self.write_rois([(0, 0), (SIDE, SIDE), (SIDE - 1, SIDE)])
        done = self.voxgray("dvh", "dose.nii", "RS.dcm", preexec_fn=cap_memory)
        self.assertIn("ROI 99", done.stdout)

    def test_masks_count_by_their_size_on_the_grid(self) -> None:
        self.write_image("large.nii", np.ones((3, 3, 3)), SIDE / 2)
        self.write_image("small.nii", np.ones((3, 3, 3)), 2)
        self.refused_for("large.nii", "dvh", "dose.nii", *["large.nii"] * 100)
        masks = [{"name": f"mask {i}", "image": "large.nii"} for i in range(100)]
        self.refused_for("large.nii", "check", self.write_case({"masks": masks}), "--backend", "cpu")
        masks[1:] = [mask | {"image": "small.nii"} for mask in masks[1:]]
        self.voxgray("check", self.write_case({"masks": masks}), "--backend", "cpu", preexec_fn=cap_memory)
