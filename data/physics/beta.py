"""Beta spectra by Fermi's theory, in the notation of Behrens and Bühring (1982).

The Coulomb functions are those of a point charge at the nuclear radius, with Rose's (1936) screening.
Unique forbidden transitions have their shape factors. Other forbidden ones get the shape of the unique
transition one order lower (the ξ approximation), which for the first order is the allowed shape.
"""

from math import factorial, prod

import numpy as np
from scipy.special import loggamma

from records import Array

ELECTRON_MASS = 0.51099895  # MeV
FINE_STRUCTURE = 1 / 137.035999
COMPTON_LENGTH = 386.15927  # fm
POINTS_PER_BIN = 16

# The angular momentum L that the leptons carry away, by the decay files' names.
LEPTON_MOMENTUM = {
    "allowed": 1,
    "firstForbidden": 1,
    "uniqueFirstForbidden": 2,
    "secondForbidden": 2,
    "uniqueSecondForbidden": 3,
    "thirdForbidden": 3,
    "uniqueThirdForbidden": 4,
}


def coulomb_function(k: int, charge: int, mass_number: int, total: Array) -> Array:
    """λₖ times the Fermi function. The charge is the daughter's, and negative for positrons."""
    momentum = np.sqrt(total**2 - 1)
    coupling = FINE_STRUCTURE * charge
    gamma = np.sqrt(k * k - coupling**2)
    y = coupling * total / momentum
    radius = 1.2 * mass_number ** (1 / 3) / COMPTON_LENGTH
    logarithm = (
        2 * (gamma - k) * np.log(2 * momentum * radius)
        + np.pi * y
        + 2 * (loggamma(gamma + 1j * y).real - loggamma(1 + 2 * gamma))
    )
    return (k * prod(range(1, 2 * k, 2))) ** 2 * 4**k * (k + gamma) / (2 * k) * np.exp(logarithm)


def density(kinetic: Array, end_point: float, charge: int, mass_number: int, kind: str) -> Array:
    """Not normalised."""
    screening = np.sign(charge) * 1.13 * FINE_STRUCTURE**2 * abs(charge) ** (4 / 3)
    total = 1 + np.maximum(kinetic / ELECTRON_MASS - screening, 1e-6)
    momentum = np.sqrt(total**2 - 1)
    neutrino = np.maximum(end_point - kinetic, 0) / ELECTRON_MASS
    order = LEPTON_MOMENTUM[kind]
    shape = sum(
        coulomb_function(k, charge, mass_number, total)
        * momentum ** (2 * k - 2)
        * neutrino ** (2 * (order - k))
        / (factorial(2 * k - 1) * factorial(2 * (order - k) + 1))
        for k in range(1, order + 1)
    )
    return momentum * total * neutrino**2 * shape


def bin_shares(edges: Array, end_point: float, charge: int, mass_number: int, kind: str) -> Array:
    points = edges[:-1, None] + np.diff(edges)[:, None] * (np.arange(POINTS_PER_BIN) + 0.5) / POINTS_PER_BIN
    shares = density(points, end_point, charge, mass_number, kind).mean(axis=1) * np.diff(edges)
    return shares / shares.sum()
