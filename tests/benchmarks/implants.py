"""Label maps on the abdominal CT: of metal, which overrides put into it, and of organs."""

import gzip
from pathlib import Path
from typing import Any

import numpy as np

SPACING = 1
CORNER = np.array([-130, -100, -370])
SIZE = (260, 150, 140)
ORGANS = {  # centres and half axes in mm
    "Liver": ((-56, -19, -275), (65, 62, 40)),
    "Spleen": ((85, 10, -275), (25, 35, 40)),
    "Right kidney": ((-56, 8, -335), (28, 30, 30)),
    "Left kidney": ((66, 8, -335), (28, 30, 30)),
    "Gallbladder": ((-50, -60, -325), (12, 12, 18)),
}


def voxel_centres() -> Any:
    return np.ogrid[tuple(slice(c, c + n) for c, n in zip(CORNER[::-1], SIZE[::-1], strict=True))]


def write_labels(path: Path) -> None:
    """1: eight fillings of 6 mm. 2: two hips, each a ball of 44 mm on a stem. 3: a hundred seeds."""
    z, y, x = voxel_centres()
    labels = np.zeros(SIZE[::-1], np.uint8)
    for angle in np.linspace(-1.2, 1.2, 8):
        labels[np.hypot(np.hypot(x - 30 * np.sin(angle), y + 50 + 30 * np.cos(angle)), z + 245) <= 3] = 1
    for side in (-95, 95):
        from_axis = np.hypot(x - side, y - 10)
        labels[(np.hypot(from_axis, z + 285) <= 22) | ((from_axis <= 8) & (z < -285) & (z > -365))] = 2
    for i, j, k in np.ndindex(5, 5, 4):
        labels[75 + 10 * k : 80 + 10 * k, 80 + 10 * j, 80 + 10 * i] = 3
    write_label_map(path, labels)


def write_organs(path: Path) -> None:
    """Ellipsoids, labelled in the order of ORGANS."""
    z, y, x = voxel_centres()
    labels = np.zeros(SIZE[::-1], np.uint8)
    for label, ((a, b, c), (wide, deep, high)) in enumerate(ORGANS.values(), 1):
        labels[np.hypot(np.hypot((x - a) / wide, (y - b) / deep), (z - c) / high) < 1] = label
    write_label_map(path, labels)


def write_label_map(path: Path, labels: np.ndarray) -> None:
    header = [
        "NRRD0004",
        "type: uint8",
        "dimension: 3",
        "space: left-posterior-superior",
        f"sizes: {' '.join(map(str, SIZE))}",
        f"space directions: ({SPACING},0,0) (0,{SPACING},0) (0,0,{SPACING})",
        f"space origin: ({','.join(map(str, CORNER))})",
        "encoding: gzip",
    ]
    path.write_bytes("\n".join([*header, "", ""]).encode() + gzip.compress(labels.tobytes()))


def with_implants(case: dict[str, Any], labels: Path, *names: str) -> dict[str, Any]:
    """The names are fillings, hips or seeds."""
    implants = {"fillings": (1, "gold"), "hips": (2, "titanium"), "seeds": (3, "gold")}
    masks = [{"name": name, "image": str(labels), "label": implants[name][0]} for name in names]
    overrides = [{"structure": name, "material": implants[name][1]} for name in names]
    return case | {"structures": {"masks": masks, "overrides": overrides}}
