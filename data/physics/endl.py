"""Reads the Livermore ENDL text format, in which EPDL97 and EADL are distributed."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from records import Array

FIELD_WIDTH = 11
END_OF_TABLE_COLUMN = 71
NUMBER = re.compile(r"([-+]?[\d.]+)E?([-+]\d+)?")


@dataclass
class EndlElement:
    atomic_weight: float
    # By reaction (C), property (I) and subshell (0 for the whole atom).
    tables: dict[tuple[int, int, int], Array] = field(default_factory=dict)


def parse_number(characters: str) -> float:
    """A field such as '1.36100- 5', whose exponent has no letter and may hold blanks."""
    match = NUMBER.fullmatch(characters.replace(" ", ""))
    if match is None:
        raise ValueError(f"not an ENDL number: {characters!r}")
    return float(f"{match[1]}e{match[2] or 0}")


def read_endl(path: Path, wanted: set[tuple[int, int]]) -> dict[int, EndlElement]:
    """The tables whose (C, I) is in `wanted`, by atomic number."""
    elements: dict[int, EndlElement] = {}
    lines = iter(path.read_text().splitlines())
    for first in lines:
        if not first[:3].strip().isdigit():
            continue
        second = next(lines)
        reaction, quantity = int(second[:2]), int(second[2:5])
        rows = []
        for line in lines:
            if line[END_OF_TABLE_COLUMN : END_OF_TABLE_COLUMN + 1] == "1":
                break
            rows.append(line.rstrip())
        if (reaction, quantity) not in wanted:
            continue
        element = elements.setdefault(int(first[:3]), EndlElement(parse_number(first[13:24])))
        element.tables[reaction, quantity, round(parse_number(second[21:32]))] = np.array(
            [[parse_number(r[i : i + FIELD_WIDTH]) for i in range(0, len(r), FIELD_WIDTH)] for r in rows]
        )
    return elements
