"""The built-in material library. docs/materials.md describes it."""

from dataclasses import dataclass, replace

from star.electron import PredefinedMaterials, load_material

from records import numbers, text

SYMBOLS = (  # noqa: SIM905 (a list would be formatted one symbol to a line)
    "H He Li Be B C N O F Ne Na Mg Al Si P S Cl Ar K Ca Sc Ti V Cr Mn Fe Co Ni Cu Zn Ga Ge As Se Br Kr "
    "Rb Sr Y Zr Nb Mo Tc Ru Rh Pd Ag Cd In Sn Sb Te I Xe Cs Ba La Ce Pr Nd Pm Sm Eu Gd Tb Dy Ho Er Tm Yb "
    "Lu Hf Ta W Re Os Ir Pt Au Hg Tl Pb Bi Po At Rn Fr Ra Ac Th Pa U Np Pu Am Cm Bk Cf"
).split()


@dataclass(frozen=True)
class Material:
    density: float  # g/cm³
    mean_excitation: float  # eV; zero leaves it to Bragg's rule
    fractions: dict[int, float]  # by mass, keyed by atomic number


def estar(name: str) -> Material:
    found = load_material(PredefinedMaterials[name])
    return Material(
        float(found.density),
        float(found.ionisation_potential),
        {int(z): float(fraction) for z, fraction in zip(found.mz, found.wt, strict=True)},
    )


def alloy(density: float, **percent: float) -> Material:
    return Material(density, 0, {SYMBOLS.index(symbol) + 1: p / 100 for symbol, p in percent.items()})


def library() -> dict[str, Material]:
    return {
        "water": replace(estar("WATER_LIQUID"), mean_excitation=78),  # ICRU 90
        "air": estar("AIR_DRY_NEAR_SEA_LEVEL"),
        "soft_tissue": estar("TISSUE_SOFT_ICRP"),
        "icru_tissue": estar("TISSUE_SOFT_ICRU_FOUR_COMPONENT"),
        "muscle": estar("MUSCLE_SKELETAL_ICRP"),
        "adipose": estar("ADIPOSE_TISSUE_ICRP"),
        "brain": estar("BRAIN_ICRP"),
        "blood": estar("BLOOD_ICRP"),
        "skin": estar("SKIN_ICRP"),
        "eye_lens": estar("EYE_LENS_ICRP"),
        "testes": estar("TESTES_ICRP"),
        "lung": replace(estar("LUNG_ICRP"), density=0.26),  # inflated
        "bone": estar("BONE_CORTICAL_ICRP"),
        "cortical_bone": estar("BONE_CORTICAL_ICRP"),
        "compact_bone": estar("BONE_COMPACT_ICRU"),
        "pmma": estar("POLYMETHYL_METHACRALATE_LUCITE_PERSPEX"),
        "polystyrene": estar("POLYSTYRENE"),
        "polyethylene": estar("POLYETHYLENE"),
        "graphite": estar("GRAPHITE"),
        "aluminium": estar("ALUMINUM"),
        "titanium": estar("TITANIUM"),
        "ti6al4v": alloy(4.43, Ti=90, Al=6, V=4),
        "stainless_steel": alloy(8.0, Fe=74.62, Cr=16.9, Ni=8.48),  # Geant4's G4_STAINLESS-STEEL
        "cocrmo": alloy(8.3, Co=66, Cr=28, Mo=6),
        "iron": estar("IRON"),
        "copper": estar("COPPER"),
        "tantalum": estar("TANTALUM"),
        "tungsten": estar("TUNGSTEN"),
        "gold": estar("GOLD"),
        "lead": estar("LEAD"),
    }


def encode_material(name: str, material: Material) -> bytes:
    return (
        text(name)
        + numbers([material.density, material.mean_excitation])
        + numbers(sorted(material.fractions.items()))
    )
