"""Paints a patient of ellipsoids, and writes its CT and its structures as DICOM. The make_ scripts use it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from make_plan import item
from pydicom import uid
from pydicom.dataset import Dataset, FileMetaDataset

Triple = tuple[float, float, float]
Shape = tuple[int, int, int]  # [z, y, x]

AXIAL = [1, 0, 0, 0, 1, 0]
PATIENT = {"PatientName": "Phantom", "PatientID": "tutorial"}


@dataclass
class Ellipsoid:
    """In mm."""

    centre: Triple
    half_axes: Triple
    ct_number: float

    def share(self, points: np.ndarray, voxel_mm: float) -> np.ndarray:
        """About how much of the voxel at each point lies inside."""
        radius = np.linalg.norm((points - self.centre) / self.half_axes, axis=-1)
        return np.clip(0.5 + (1 - radius) * min(self.half_axes) / voxel_mm, 0, 1)

    def contours(self, heights: np.ndarray) -> list[Dataset]:
        """An ellipse on each slice that cuts it."""
        angles = np.linspace(0, 2 * np.pi, 90, endpoint=False)
        rings = []
        for z in heights:
            height = (z - self.centre[2]) / self.half_axes[2]
            if abs(height) < 1:
                radius = np.sqrt(1 - height**2)
                on_sphere = np.column_stack(
                    [radius * np.cos(angles), radius * np.sin(angles), np.full(90, height)]
                )
                rings.append(np.round(on_sphere * self.half_axes + self.centre, 2).ravel().tolist())
        return [
            item(ContourGeometricType="CLOSED_PLANAR", NumberOfContourPoints=90, ContourData=ring)
            for ring in rings
        ]


def centres(shape: Shape, voxel_mm: float) -> np.ndarray:
    """The (x, y, z) of each voxel of a grid around the origin."""
    return (np.moveaxis(np.indices(shape)[::-1], 0, -1) - (np.array(shape[::-1]) - 1) / 2) * voxel_mm


def painted(
    points: np.ndarray, voxel_mm: float, outside: float, parts: list[tuple[Ellipsoid, float]]
) -> np.ndarray:
    """Each part with its value. Where two overlap, the later one wins."""
    volume = np.full(points.shape[:3], outside, float)
    for part, value in parts:
        volume += part.share(points, voxel_mm) * (value - volume)
    return volume


def save(path: Path, sop_class: str, *parts: Dataset) -> Dataset:
    data = item(SOPClassUID=sop_class, SOPInstanceUID=uid.generate_uid(), **PATIENT)
    for part in parts:
        data.update(part)
    data.file_meta = FileMetaDataset()
    data.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    data.is_little_endian, data.is_implicit_VR = True, False
    data.save_as(path, write_like_original=False)
    return data


def pixels(values: np.ndarray, voxel_mm: float) -> Dataset:
    return item(
        Rows=values.shape[-2],
        Columns=values.shape[-1],
        PixelSpacing=[voxel_mm, voxel_mm],
        SamplesPerPixel=1,
        PhotometricInterpretation="MONOCHROME2",
        BitsAllocated=16,
        BitsStored=16,
        HighBit=15,
        PixelRepresentation=0,
        PixelData=np.round(np.maximum(values, 0)).astype("<u2").tobytes(),
    )


def write_ct(folder: Path, numbers: np.ndarray, voxel_mm: float, visit: Dataset) -> None:
    """Around the origin. `visit` has what the files of one day share."""
    series = item(Modality="CT", SeriesInstanceUID=uid.generate_uid(), RescaleSlope=1, RescaleIntercept=-1024)
    slices, rows, columns = numbers.shape
    for index, corner in enumerate(centres((slices, rows, columns), voxel_mm)[:, 0, 0]):
        place = item(ImagePositionPatient=corner.tolist(), ImageOrientationPatient=AXIAL)
        plane = pixels(numbers[index] + 1024, voxel_mm)
        save(folder / f"CT{index:02}.dcm", uid.CTImageStorage, visit, series, place, plane)


def write_structures(
    path: Path, outlined: dict[str, Ellipsoid], heights: np.ndarray, visit: Dataset
) -> Dataset:
    numbered = list(enumerate(outlined, 1))
    structures = item(
        Modality="RTSTRUCT",
        StudyInstanceUID=visit.StudyInstanceUID,
        StructureSetROISequence=[
            item(ROINumber=number, ROIName=name, ReferencedFrameOfReferenceUID=visit.FrameOfReferenceUID)
            for number, name in numbered
        ],
        ROIContourSequence=[
            item(ReferencedROINumber=number, ContourSequence=outlined[name].contours(heights))
            for number, name in numbered
        ],
        RTROIObservationsSequence=[item(ReferencedROINumber=number) for number, _ in numbered],
    )
    return save(path, uid.RTStructureSetStorage, structures)
