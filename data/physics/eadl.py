"""The K and L shells, with their relaxation from EADL."""

from pathlib import Path

import numpy as np

import epdl
from endl import EndlElement, read_endl
from records import numbers, record

RADIATIVE, AUGER = (92, 931), (92, 932)
INNER_SHELLS = (1, 3, 5, 6)  # ENDL's designators of K, L1, L2 and L3
LOWEST_BINDING_ENERGY = 0.001  # MeV


def read_eadl(path: Path) -> dict[int, EndlElement]:
    return read_endl(path, {RADIATIVE, AUGER})


def round_down(value: float) -> float:
    rounded = np.float32(value)
    return float(rounded if float(rounded) <= value else np.nextafter(rounded, np.float32(0)))


def transitions(
    relaxation: EndlElement, shell: int, inner: list[int], binding: dict[int, float]
) -> list[list[float]]:
    """Rows of probability, energy, 1 for an X-ray, and two vacancies; the likeliest first.

    The energy is capped by the difference of the photoelectric edges, so that no cascade gives out more
    than the photon left in the atom. A few Coster-Kronig transitions have no energy to spare by those
    edges: they keep their probability, move the vacancy and emit nothing.
    """
    rows = []
    for kind in (RADIATIVE, AUGER):
        for *designators, probability, energy in relaxation.tables.get((*kind, shell), np.empty((0, 0))):
            vacancies = [round(designator) for designator in designators]
            available = binding[shell] - sum(binding[vacancy] for vacancy in vacancies)
            if sum(binding[vacancy] for vacancy in vacancies if vacancy in inner) > binding[shell]:
                raise ValueError(f"shell {shell} cannot pay for vacancies in {vacancies}")
            emitted = round_down(max(min(energy, available), 0))
            indices = [inner.index(vacancy) if vacancy in inner else -1 for vacancy in vacancies] + [-1]
            rows.append([probability, emitted, kind == RADIATIVE, *indices[:2]])
    total = sum(row[0] for row in rows)
    if rows and abs(total - 1) > 0.01:
        raise ValueError(f"the transitions of shell {shell} sum to {total}")
    return sorted(rows, key=lambda row: -row[0])


def encode_inner_shells(photon: EndlElement, relaxation: EndlElement | None) -> bytes:
    binding = epdl.binding_energies(photon)
    inner = [shell for shell in INNER_SHELLS if binding.get(shell, 0) >= LOWEST_BINDING_ENERGY]
    parts = []
    for shell in inner:
        parts.append(epdl.encode_cross_section(photon, photon.tables[*epdl.PHOTOELECTRIC, shell]))
        parts.append(numbers(transitions(relaxation, shell, inner, binding) if relaxation else []))
    return record(*parts)
