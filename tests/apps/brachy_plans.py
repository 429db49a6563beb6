"""Writes small RTPLANs of brachytherapy."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from dicom_items import item
from pydicom.dataset import Dataset
from scans import FRAME, Vector, decimals, save

PLAN_UID = "1.2.3.11"
IRIDIUM = {"SourceIsotopeName": "GammaMed Plus HDR source 0.9 mm", "SourceIsotopeHalfLife": 73.83}
IODINE = {"SourceIsotopeName": "I-125 (6711)", "SourceIsotopeHalfLife": 59.4}


def channel(dwells: Sequence[tuple[Vector, float]], **elements: Any) -> Dataset:
    """From the tip on: each dwell's position and its seconds."""
    points, so_far = [], 0.0
    for position, seconds in dwells:
        from_tip = np.linalg.norm(np.subtract(position, dwells[0][0]))
        place = {
            "ControlPoint3DPosition": decimals(position),
            "ControlPointRelativePosition": f"{from_tip:.3f}",
        }
        points += [item(**place, CumulativeTimeWeight=weight) for weight in (so_far, so_far + seconds)]
        so_far += seconds
    own = {
        "ChannelTotalTime": so_far,
        "FinalCumulativeTimeWeight": so_far,
        "ReferencedSourceNumber": 1,
        "NumberOfControlPoints": len(points),
        "BrachyControlPointSequence": points,
    }
    return item(**own | elements)


def write_brachy_plan(
    path: Path,
    channels: Sequence[Dataset] = (),
    source: dict[str, Any] = IRIDIUM,
    strength: float = 40_000,
    fractions: int | None = 2,
    **elements: Any,
) -> Dataset:
    """By default two dwells, with the tip towards +x, and a prescription of 6 Gy."""
    channels = channels or [channel([((3, 0, 0), 10), ((-3, 0, 0), 30)])]
    for number, each in enumerate(channels, 1):
        each.ChannelNumber = number
    group = item(
        FractionGroupNumber=1,
        NumberOfFractionsPlanned=fractions,
        ReferencedBrachyApplicationSetupSequence=[item(ReferencedBrachyApplicationSetupNumber=1)],
    )
    defaults = {
        "SOPClassUID": "1.2.840.10008.5.1.4.1.1.481.5",
        "SOPInstanceUID": PLAN_UID,
        "Modality": "RTPLAN",
        "RTPlanLabel": "Implant",
        "PatientID": "phantom",
        "StudyInstanceUID": "1.2.3",
        "FrameOfReferenceUID": FRAME,
        "BrachyTreatmentType": "HDR",
        "BrachyTreatmentTechnique": "INTRACAVITARY",
        "DoseReferenceSequence": [item(DoseReferenceNumber=1, TargetPrescriptionDose=6)],
        "FractionGroupSequence": [group],
        "SourceSequence": [item(SourceNumber=1, ReferenceAirKermaRate=strength, **source)],
        "ApplicationSetupSequence": [item(ApplicationSetupNumber=1, ChannelSequence=list(channels))],
    }
    plan = item(**defaults | elements)
    save(path, plan)
    return plan
