#!/usr/bin/env python3
"""Writes a made-up Lu-177 study: a DICOM folder with a SPECT/CT for each of three days, and structures.dcm.

It stands in for the scanner and the outlining program, and writes only what voxgray reads. The patient lies
differently each day, and the SPECTs are blurred and noisy. Needs numpy, scipy and pydicom.
"""

import argparse
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
from made_up_patient import (
    AXIAL,
    Ellipsoid,
    Triple,
    centres,
    painted,
    pixels,
    save,
    write_ct,
    write_structures,
)
from make_plan import item
from pydicom import uid
from pydicom.dataset import Dataset
from scipy.ndimage import gaussian_filter
from scipy.spatial.transform import Rotation


@dataclass
class Tissue(Ellipsoid):
    kbq_ml: float = 0  # at the administration
    half_life_h: float = 60  # effective


# Where two overlap, the later one wins.
TISSUES = {
    "Body": Tissue((0, 0, 0), (140, 100, 400), -60, 20, 55),
    "Stomach": Tissue((60, -35, 50), (35, 25, 30), -500),
    "Liver": Tissue((-55, -10, 40), (65, 60, 55), 60, 250, 75),
    "Lesion": Tissue((-65, -15, 45), (20, 20, 20), 30, 1500, 100),
    "Kidney": Tissue((60, 35, -40), (26, 28, 48), 40, 800, 50),
} | {f"Vertebra {z}": Tissue((0, 65, z), (18, 18, 17), 600) for z in range(-160, 161, 40)}
OUTLINED = ("Liver", "Lesion", "Kidney")

# For each folder: the hours since the administration, and the patient's shift (mm) and turn (degrees).
DAYS: dict[str, tuple[float, Triple, Triple]] = {
    "day1": (24, (0, 0, 0), (0, 0, 0)),
    "day4": (96, (12, -6, 9), (2, 0, 3)),
    "day7": (168, (-8, 4, -15), (-1, 2, -2)),
}
ADMINISTRATION = datetime(2025, 3, 3, 10)
CT_SHAPE, CT_VOXEL_MM = (60, 64, 80), 4.0  # shapes are [z, y, x]
SPECT_SHAPE, SPECT_VOXEL_MM = (52, 56, 70), 4.5
BLUR_SIGMA_MM, SPECT_NOISE, CT_NOISE_HU = 4.0, 0.2, 10


def write_spect(folder: Path, kbq_ml: np.ndarray, visit: Dataset) -> None:
    """A stored value is 100 Bq/ml."""
    scale = item(
        MeasurementUnitsCodeSequence=[item(CodeValue="Bq/ml")],
        RealWorldValueSlope=100.0,
        RealWorldValueIntercept=0.0,
    )
    scale.add_new("RealWorldValueFirstValueMapped", "US", 0)
    scale.add_new("RealWorldValueLastValueMapped", "US", 65535)
    corner = centres(SPECT_SHAPE, SPECT_VOXEL_MM)[0, 0, 0].tolist()
    header = item(
        Modality="NM",
        SeriesInstanceUID=uid.generate_uid(),
        ImageType=["ORIGINAL", "PRIMARY", "RECON TOMO", "EMISSION"],
        CorrectedImage=["ATTN", "SCAT"],
        RadiopharmaceuticalInformationSequence=[
            item(RadiopharmaceuticalStartDateTime=f"{ADMINISTRATION:%Y%m%d%H%M%S}")
        ],
        RealWorldValueMappingSequence=[scale],
        DetectorInformationSequence=[item(ImagePositionPatient=corner, ImageOrientationPatient=AXIAL)],
        NumberOfFrames=len(kbq_ml),
        SpacingBetweenSlices=SPECT_VOXEL_MM,
    )
    save(
        folder / "NM.dcm", uid.NuclearMedicineImageStorage, visit, header, pixels(10 * kbq_ml, SPECT_VOXEL_MM)
    )


def write_day(folder: Path, hours: float, shift: Triple, turn: Triple) -> Dataset:
    """Returns what the day's files have in common."""
    start = ADMINISTRATION + timedelta(hours=hours)
    visit = item(
        StudyInstanceUID=uid.generate_uid(),
        FrameOfReferenceUID=uid.generate_uid(),
        AcquisitionDate=f"{start:%Y%m%d}",
        AcquisitionTime=f"{start:%H%M%S}",
    )
    rotation = Rotation.from_rotvec(np.radians(turn)).as_matrix()
    rng = np.random.default_rng(int(hours))
    folder.mkdir()

    in_patient = centres(CT_SHAPE, CT_VOXEL_MM) @ rotation.T + shift
    numbers = painted(
        in_patient, CT_VOXEL_MM, -1000, [(tissue, tissue.ct_number) for tissue in TISSUES.values()]
    )
    write_ct(folder, numbers + rng.normal(0, CT_NOISE_HU, CT_SHAPE), CT_VOXEL_MM, visit)

    in_patient = centres(SPECT_SHAPE, SPECT_VOXEL_MM) @ rotation.T + shift
    levels: list[tuple[Ellipsoid, float]] = [
        (tissue, tissue.kbq_ml * 2 ** (-hours / tissue.half_life_h)) for tissue in TISSUES.values()
    ]
    blurred = gaussian_filter(painted(in_patient, SPECT_VOXEL_MM, 0, levels), BLUR_SIGMA_MM / SPECT_VOXEL_MM)
    write_spect(folder, blurred * rng.normal(1, SPECT_NOISE, SPECT_SHAPE), visit)
    return visit


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", type=Path, help="a new folder")
    study = parser.parse_args().study
    if study.exists():
        parser.error(f"{study} is there already")
    study.mkdir(parents=True)
    visits = [write_day(study / name, *day) for name, day in DAYS.items()]
    outlined: dict[str, Ellipsoid] = {name: TISSUES[name] for name in OUTLINED}
    write_structures(
        study / "structures.dcm", outlined, centres(CT_SHAPE, CT_VOXEL_MM)[:, 0, 0, 2], visits[0]
    )

    for name in OUTLINED:
        tissue = TISSUES[name]
        millilitres = 4 / 3 * np.pi * np.prod(tissue.half_axes) / 1000
        if name == "Liver":
            name += " without Lesion"
            millilitres -= 4 / 3 * np.pi * np.prod(TISSUES["Lesion"].half_axes) / 1000
        decays = 1000 * tissue.kbq_ml * millilitres * 3600 * tissue.half_life_h / np.log(2)
        print(f"{name} truly has a half-life of {tissue.half_life_h} h, and {decays:.3g} decays")


if __name__ == "__main__":
    main()
