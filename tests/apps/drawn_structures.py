"""Structure sets and masks for the tests, on the grid of rtdose.py, and the tables that come back."""

import csv
from pathlib import Path

import nibabel
import numpy as np
from pydicom.dataset import Dataset, FileMetaDataset
from pydicom.uid import ImplicitVRLittleEndian
from rtdose import FRAME, ORIGIN, SPACING, item

BOX = np.s_[1:3, 1:4, 2:5]
AWKWARD_NAMES = ["<script>", "=1+1", "</script><img src=x onerror=alert(1)>", '<!--"a", b', "/*data*/ Œil"]


def contour(points: list[tuple[float, float, float]], kind: str = "CLOSED_PLANAR") -> Dataset:
    numbers = np.ravel(points).tolist()
    return item(ContourGeometricType=kind, NumberOfContourPoints=len(points), ContourData=numbers)


def box_contours(shift: float = 0) -> list[Dataset]:
    """Around the voxels of BOX, unless shifted along x."""
    corners = [(-9.5, 21.25), (-7.5, 21.25), (-7.5, 28.75), (-9.5, 28.75)]
    return [contour([(x + shift, y, z) for x, y in corners]) for z in (109, 106, 112)]


def make_rtstruct(rois: list[tuple[str, list[Dataset]]], frame: str = FRAME) -> Dataset:
    """The contours are in another order than the names, so only the ROI numbers match them."""
    numbered = list(enumerate(rois, start=5))
    data = item(
        SpecificCharacterSet="ISO_IR 192",
        SOPClassUID="1.2.840.10008.5.1.4.1.1.481.3",
        SOPInstanceUID="2.25.12",
        Modality="RTSTRUCT",
        StructureSetROISequence=[
            item(ROINumber=number, ROIName=name, ReferencedFrameOfReferenceUID=frame)
            for number, (name, _) in numbered
        ],
        ROIContourSequence=[
            item(ReferencedROINumber=number, ContourSequence=contours)
            for number, (_, contours) in reversed(numbered)
        ],
        RTROIObservationsSequence=[
            item(ReferencedROINumber=number, RTROIInterpretedType="ORGAN") for number, _ in numbered
        ],
    )
    data.file_meta = FileMetaDataset()
    data.file_meta.TransferSyntaxUID = ImplicitVRLittleEndian
    data.is_little_endian = data.is_implicit_VR = True
    return data


def write_nifti(path: Path, values: np.ndarray) -> None:
    affine = np.diag([*SPACING, 1])
    affine[:3, 3] = ORIGIN
    nibabel.Nifti1Image(values.astype("f4"), np.diag([-1, -1, 1, 1]) @ affine).to_filename(path)


def read_table(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))
