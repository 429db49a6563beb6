#!/usr/bin/env python3
"""Writes a made-up prostate implant as a DICOM folder: a CT, RS.dcm, and RP.dcm with 100 seeds of I-125.

It stands in for the scanner and the planning system, and writes only what voxgray reads. The gland has a
calcification. Needs numpy and pydicom.
"""

import argparse
from pathlib import Path

import numpy as np
from made_up_patient import Ellipsoid, centres, painted, save, write_ct, write_structures
from make_plan import item
from pydicom import uid
from pydicom.dataset import Dataset

TISSUES = {
    "Body": Ellipsoid((0, 0, 0), (116, 86, 400), -30),
    "Pubis": Ellipsoid((0, -45, 0), (35, 8, 18), 500),
    "Prostate": Ellipsoid((0, 0, 0), (26, 21, 24), 35),
    "Rectum": Ellipsoid((0, 38, 0), (14, 12, 40), 20),
    "Calcification": Ellipsoid((4, 4, 4), (4, 4, 4), 700),
}
OUTLINED = ("Prostate", "Rectum")
CT_SHAPE, CT_VOXEL_MM = (60, 90, 120), 2.0
SEEDS, SEED_U, PRESCRIPTION_GY = 100, 0.45, 145


def seed_places() -> np.ndarray:
    """On a lattice of 8 mm. Those nearest to the gland's middle are left out, to spare the urethra."""
    lattice = centres((8, 7, 7), 8).reshape(-1, 3)
    lattice = lattice[np.hypot(lattice[:, 0], lattice[:, 1]) > 9]
    depth = np.linalg.norm(lattice / TISSUES["Prostate"].half_axes, axis=1)
    return lattice[np.argsort(depth, kind="stable")[:SEEDS]]


def seed_plan(places: np.ndarray) -> Dataset:
    """A channel for each seed, which lies along z."""
    channels = [
        item(
            ChannelNumber=number,
            BrachyControlPointSequence=[
                item(
                    ControlPoint3DPosition=place.tolist(),
                    ControlPointOrientation=[0, 0, 1],
                    CumulativeTimeWeight=weight,
                )
                for weight in (0, 1)
            ],
        )
        for number, place in enumerate(places, 1)
    ]
    source = item(
        SourceNumber=1, SourceModelID="6711", SourceIsotopeHalfLife=59.4, ReferenceAirKermaRate=SEED_U
    )
    return item(
        Modality="RTPLAN",
        RTPlanLabel="Seeds",
        BrachyTreatmentTechnique="PERMANENT",
        BrachyTreatmentType="LDR",
        DoseReferenceSequence=[item(DoseReferenceNumber=1, TargetPrescriptionDose=PRESCRIPTION_GY)],
        SourceSequence=[source],
        ApplicationSetupSequence=[item(ApplicationSetupNumber=1, ChannelSequence=channels)],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("export", type=Path, help="a new folder")
    folder = parser.parse_args().export
    if folder.exists():
        parser.error(f"{folder} is there already; remove it first")
    folder.mkdir()
    visit = item(StudyInstanceUID=uid.generate_uid(), FrameOfReferenceUID=uid.generate_uid())
    points = centres(CT_SHAPE, CT_VOXEL_MM)
    numbers = painted(points, CT_VOXEL_MM, -1000, [(tissue, tissue.ct_number) for tissue in TISSUES.values()])
    write_ct(folder, numbers, CT_VOXEL_MM, visit)
    outlined = {name: TISSUES[name] for name in OUTLINED}
    structures = write_structures(folder / "RS.dcm", outlined, points[:, 0, 0, 2], visit)
    on_structures = item(
        ReferencedStructureSetSequence=[item(ReferencedSOPInstanceUID=structures.SOPInstanceUID)]
    )
    save(folder / "RP.dcm", uid.RTPlanStorage, visit, on_structures, seed_plan(seed_places()))


if __name__ == "__main__":
    main()
