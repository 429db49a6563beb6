"""Mott's cross section over Rutherford's for a point nucleus, from the partial-wave series.

The amplitudes F and G are each split into the closed-form Coulomb part and a Legendre series in the
difference between the Dirac and Schrödinger phases (Sherman's form). The series converge slowly, so they
are multiplied by powers of (1 - cos θ) before they are summed.
"""

import numpy as np
from numpy.polynomial.legendre import legvander
from numpy.typing import NDArray
from scipy import constants
from scipy.special import loggamma

from records import Array

Amplitudes = NDArray[np.complex128]

ELECTRON_MASS = constants.value("electron mass energy equivalent in MeV")
LOWEST_SPEED = float(np.sqrt(1 - (1 + 0.001 / ELECTRON_MASS) ** -2))  # that of 1 keV
SPEEDS = np.linspace(np.sqrt(LOWEST_SPEED), 1, 40) ** 2
SINES = np.linspace(0, 1, 65)  # of half the angle

TERMS = 800
REDUCTIONS = 2


def phase_term(order: Array, q: Array) -> Amplitudes:
    phase = -np.pi * order + 2 * loggamma(order - 1j * q).imag
    return np.asarray(np.exp(1j * phase) / (order + 1j * q))


def sum_legendre(coefficients: Amplitudes, cosines: Array) -> Amplitudes:
    """Σ aₖ Pₖ(cos θ) for each row, through the series of (1 - cos θ)ⁿ times the sum."""
    a = coefficients
    for _ in range(REDUCTIONS):
        k = np.arange(a.shape[1] - 1)
        previous = np.pad(a[:, :-2], ((0, 0), (1, 0)))
        a = a[:, :-1] - (k + 1) / (2 * k + 3) * a[:, 1:] - k / (2 * k - 1) * previous
    return np.asarray(a @ legvander(cosines, a.shape[1] - 1).T / (1 - cosines) ** REDUCTIONS)


def mott_ratio(attraction: int, speeds: Array, sines: Array) -> Array:
    """By speed and sin(θ/2). `attraction` is Z for electrons and -Z for positrons."""
    coupling = attraction * constants.fine_structure
    q = (coupling / speeds)[:, None]
    # Both ends are limits: the ratio is one at θ = 0, and G²/cos²(θ/2) is 0/0 at θ = π.
    s = np.clip(sines, 1e-3, 1 - 1e-6)
    s2 = s * s

    k = np.arange(1.0, TERMS + 1)
    d = phase_term(k, q) - phase_term(np.sqrt(k * k - coupling**2), q)
    kd, k2d = (np.pad(k**power * d, ((0, 0), (1, 0))) for power in (1, 2))
    sign = 0.5j * (-1.0) ** np.arange(TERMS)

    f0 = 0.5j * np.exp(2j * loggamma(1 - 1j * q).imag + 1j * q * np.log(s2))
    g0 = -1j * q * (1 - s2) / s2 * f0
    f = f0 + sum_legendre(sign * (kd[:, :-1] + kd[:, 1:]), 1 - 2 * s2)
    g = g0 + sum_legendre(sign * (k2d[:, :-1] - k2d[:, 1:]), 1 - 2 * s2)

    ratio = 4 * s2 * (1 - speeds[:, None] ** 2) * abs(f) ** 2 + 4 * s2**2 * abs(g) ** 2 / (q * q * (1 - s2))
    return np.where(sines == 0, 1.0, ratio)
