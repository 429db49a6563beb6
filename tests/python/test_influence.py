"""Dose-influence matrices are held to direct runs, and to their own spread."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse
import voxgray as vg
from beams import beam, collimator_to_patient, point, static_beam, write_plan
from cases import BEAM, DEVICE, ORIGIN, SPACING, case, case_in_files, case_with_target, numbers
from program import BACKEND, ROOT

SCALE = 1 if BACKEND == "cpu" else 300  # on the histories
STANDARD_ERRORS = 4
VOXELS_SHARING_NOISE = 3  # an electron of a few MeV crosses about so many of these
PLAN = {
    "type": "plan",
    "file": "RP.dcm",
    "linac": "generic",
    "dose_per": "fraction",
    "placement": {"isocentre_mm": [1, 2, 3]},
}
generic_linac = pytest.mark.filterwarnings("ignore:.*not commissioned")


def assert_same_dose(matrix, weights, direct):
    """Voxel by voxel, they differ as their variances say, and in the mean not at all."""
    summed = matrix.dose_of(weights)
    assert summed.unit == direct.dose_unit
    a, b = summed.array.astype(float), direct.dose.astype(float)
    variance = (a * summed.uncertainty) ** 2 + (b * direct.uncertainty) ** 2
    tissue = direct.density() > 0.1
    high = tissue & (a + b > 0.25 * (a + b)[tissue].max())
    assert high.sum() > 40
    # A ratio of sums, since the variance that a few sampled entries state for one voxel is rough.
    count = variance[high].sum() ** 2 / (variance[high] ** 2).sum()
    error = np.sqrt(2 * VOXELS_SHARING_NOISE / count)
    assert ((a - b)[high] ** 2).sum() / variance[high].sum() == pytest.approx(1, abs=STANDARD_ERRORS * error)
    for region in (high, tissue & ~high):
        assert abs((a - b)[region].sum()) < STANDARD_ERRORS * np.sqrt(
            VOXELS_SHARING_NOISE * variance[region].sum()
        )


def centres_of(matrix):
    """Of the beamlets, in the patient."""
    centres = []
    for row in matrix.beamlets:
        field = {key: np.array(value) for key, value in matrix.fields[row["field"]].items()}
        on_axis = field["position_mm"] + (field["distance_mm"] or 0) * field["direction"]
        centres.append(on_axis + row["x_mm"] * field["x_axis"] + row["y_mm"] * field["y_axis"])
    return np.array(centres)


@pytest.mark.parametrize(("dose_to", "threshold"), [("medium", None), ("water", 0.05)])
def test_random_weights_give_the_dose_of_that_fluence(dose_to, threshold):
    fluence = 1e9
    beams = [
        BEAM | {"field_mm": [26, 20], "strength": {"fluence_per_cm2": fluence}},
        BEAM
        | {"position_mm": [70, 20, 30], "direction": [-7, -2, -3], "strength": {"fluence_per_cm2": fluence}},
    ]
    matrix = vg.influence(
        case(sources=beams, dose_to=dose_to),
        beamlet_mm=10,
        histories_per_beamlet=4e4 * SCALE,
        threshold=threshold,
        **DEVICE,
    )
    assert list(matrix.beamlets["width_mm"][:3]) == [8, 10, 8]
    weights = np.random.default_rng(1).uniform(0.2, 2, len(matrix.beamlets))
    sources = [
        beams[row["field"]]
        | {
            "position_mm": centre,
            "field_mm": [row["width_mm"], row["height_mm"]],
            "strength": {"fluence_per_cm2": fluence * weight},
        }
        for row, centre, weight in zip(matrix.beamlets, centres_of(matrix), weights, strict=True)
    ]
    assert_same_dose(
        matrix,
        weights,
        vg.run(case(sources=sources, dose_to=dose_to), histories=5e5 * SCALE, seed=2, **DEVICE),
    )


def test_a_wide_cone_keeps_its_falling_fluence():
    """The middle is doubled by a second, narrower beam, whose share follows from the solid angles."""
    cone = BEAM | {"position_mm": [0, -40, 0], "field_mm": [48, 32], "field_distance_mm": 30}

    def solid_angle(sides):
        return 4 * np.arcsin(np.prod(np.sin(np.arctan(np.array(sides) / 60))))

    matrix = vg.influence(case(sources=[cone]), beamlet_mm=8, histories_per_beamlet=3e4 * SCALE, **DEVICE)
    middle = (abs(matrix.beamlets["x_mm"]) < 8) & (abs(matrix.beamlets["y_mm"]) < 8)
    share = solid_angle([16, 16]) / solid_angle([48, 32])
    direct = vg.run(
        case(sources=[cone, cone | {"field_mm": [16, 16], "weight": share}]),
        histories=5e5 * SCALE,
        seed=2,
        **DEVICE,
    )
    assert_same_dose(matrix, (1 + middle) / (1 + share), direct)


@generic_linac
def test_a_plans_beamlets_add_up_to_its_fields_in_monitor_units():
    angles = {"GantryAngle": 50, "BeamLimitingDeviceAngle": 30, "PatientSupportAngle": 20}
    beams = [
        beam(point(0, (-20, 10, -10, 10), **angles), point(1)),
        static_beam((0, 20, -20, 0), BeamNumber=2),
    ]
    write_plan(Path("RP.dcm"), beams, {1: 100, 2: 60}, position="FFP")
    matrix = vg.influence(case(sources=[PLAN]), beamlet_mm=10, histories_per_beamlet=3e4 * SCALE, **DEVICE)
    assert [(field["beam"], field["gantry_deg"]) for field in matrix.fields] == [(1, 50), (2, 0)]
    axes = collimator_to_patient("FFP", 50, 30, 20)
    np.testing.assert_allclose(centres_of(matrix)[0], [1, 2, 3] + axes @ [-15, -5, 0], atol=1e-9)
    weights = np.where(matrix.beamlets["field"] == 0, 100, 60)
    assert len(weights) == 6 + 4
    assert_same_dose(matrix, weights, vg.run(case(sources=[PLAN]), histories=3e5 * SCALE, seed=2, **DEVICE))


@generic_linac
def test_an_arc_gets_a_field_at_each_step():
    arc = beam(
        point(0, (-5, 5, -5, 5), GantryAngle=340, GantryRotationDirection="CW"), point(1, GantryAngle=40)
    )
    write_plan(Path("RP.dcm"), [arc])
    matrix = vg.influence(case(sources=[PLAN]), beamlet_mm=10, arc_step_deg=20, **DEVICE)
    assert [field["gantry_deg"] for field in matrix.fields] == [340, 0, 20, 40]


@pytest.mark.parametrize("options", [{"threshold": 0}, {"threshold": 0.2}])
def test_the_variances_are_those_of_the_spread(options):
    """Each copy of a beam has histories of its own, as another seed would."""
    copies = 600
    beams = [BEAM | {"field_mm": [16, 16], "particle": "electron", "energy_MeV": 4}] * copies
    matrix = vg.influence(
        case(sources=beams), beamlet_mm=16, histories_per_beamlet=100 * SCALE, **options, **DEVICE
    )
    doses, stated = matrix.dose.toarray().astype(float), matrix.variance.toarray()
    seen = (doses > 0).mean(axis=1) > 0.2
    assert seen.sum() > 50
    # For each copy, the squares that it has over those that it should have; their mean is 1.
    expected = stated[seen].mean(axis=1, keepdims=True)
    squares = (doses[seen] - doses[seen].mean(axis=1, keepdims=True)) ** 2 * copies / (copies - 1)
    excess = ((squares - stated[seen]) / expected).mean(axis=0)
    error = excess.std() / np.sqrt(copies)
    assert error < 0.02
    assert abs(excess.mean()) < STANDARD_ERRORS * error


def test_the_threshold_does_what_it_says():
    def made(**options):
        return vg.influence(case(), beamlet_mm=12, histories_per_beamlet=2e4, **options, **DEVICE)

    whole, sampled = made(), made(threshold="5%")
    with pytest.warns(vg.DoseWarning, match="the `threshold` drops"):
        dropped = made(threshold=0.05, tail="drop")
    doses = whole.dose.toarray()
    cuts = 0.05 * doses.max(axis=0)
    above = doses >= cuts
    np.testing.assert_array_equal(dropped.dose.toarray(), doses * above)
    np.testing.assert_array_equal(dropped.variance.toarray(), whole.variance.toarray() * above)
    energies = vg.run(case(), **DEVICE).density().reshape(-1, 1) * doses
    assert (
        dropped.dropped_share
        == sampled.tail_share
        == pytest.approx(energies[~above].sum() / energies.sum(), rel=1e-4)
    )
    assert (whole.tail_share, sampled.dropped_share) == (0, 0)

    kept = sampled.dose.toarray()
    np.testing.assert_array_equal(kept[above], doses[above])
    chances = (doses / cuts)[~above]
    np.testing.assert_allclose((kept / cuts)[~above & (kept > 0)], 1, rtol=1e-6)
    assert abs((kept[~above] > 0).sum() - chances.sum()) < STANDARD_ERRORS * np.sqrt(
        (chances * (1 - chances)).sum()
    )


@pytest.mark.parametrize("divergence", [{}, {"field_distance_mm": 150}])
def test_a_target_keeps_the_beamlets_that_see_it(divergence):
    """It lies from -8 to 4 mm in x, from 0 to 15 in y, and from -6 to 6 in z."""
    given = case_with_target(sources=[BEAM | {"field_mm": [40, 40]} | divergence])
    for margin, x, y in ((None, [-8, 4], [-8, 8]), (2.5, [-12, 8], [-12, 12])):
        if divergence:  # its near face is enlarged 1.5 times
            x, y = ([-12, 8], [-12, 12]) if margin is None else ([-16, 12], [-12, 12])
        table = vg.influence(given, beamlet_mm=4, target="Target", target_margin_mm=margin, **DEVICE).beamlets
        assert [table["x_mm"].min() - 2, table["x_mm"].max() + 2] == x
        assert [table["y_mm"].min() - 2, table["y_mm"].max() + 2] == y
        assert len(table) == np.ptp(x) * np.ptp(y) / 16


def test_a_large_matrix_is_thinned_without_being_told():
    block = {"size": [70] * 3, "spacing_mm": [1] * 3, "origin_mm": [-34.5] * 3, "material": "water"}
    given = {"phantom": block, "sources": [BEAM | {"field_mm": [14, 14]}], "histories": 2e4}
    record = vg.influence(given, beamlet_mm=1, **DEVICE).record
    assert (record["threshold"], record["tail"], record["dropped_share"]) == (0.002, "sample", 0)


def test_a_pencil_is_one_beamlet():
    pencil = BEAM | {"position_mm": [1, -100, 1], "field_mm": [0, 0], "particle": "electron", "energy_MeV": 8}
    matrix = vg.influence(case_with_target(sources=[pencil]), target="Target", **DEVICE)
    assert matrix.beamlets[["width_mm", "histories"]].tolist() == [(0, 1)]


def test_the_program_writes_the_same_matrix(program):
    flags = ["--beamlet-mm", 6, "--target", "Target", "--seed", 3, "--backend", BACKEND, "--threads", 1]
    printed = program("influence", case_in_files(), "-o", "theirs.npz", *flags).stdout
    assert "6 in 1 field, with 334 histories each" in printed
    matrix = vg.influence(case_with_target(), beamlet_mm=6, target=["Target"], seed=3, **DEVICE)
    matrix.save("ours.npz")
    assert matrix.dose.shape == (numbers().size, 6)
    assert matrix.dose.format == matrix.variance.format == "csc"
    assert not matrix.dose.data.flags.owndata
    for name in ("theirs.npz", "ours.npz"):
        assert (scipy.sparse.load_npz(name) != matrix.dose).nnz == 0
        loaded = vg.load_influence(name)
        assert (loaded.variance != matrix.variance).nnz == 0
        assert (loaded.beamlets == matrix.beamlets).all()
        assert (loaded.grid_shape, loaded.spacing_mm, loaded.origin_mm) == (numbers().shape, SPACING, ORIGIN)
        rows, fractions = loaded.structures["Target"]
        mean = np.average((loaded.dose @ np.ones(6))[rows], weights=fractions)
        assert loaded.dvh(np.ones(6))["Target"].mean == pytest.approx(mean, rel=1e-5, abs=0)
    assert (pickle.loads(pickle.dumps(matrix)).variance != matrix.variance).nnz == 0
    assert "--overwrite" in program("influence", "in.json", "-o", "theirs.npz", status=2).stderr
    with pytest.raises(ValueError, match=r"read-only|WRITEBACKIFCOPY"):
        matrix.dose.eliminate_zeros()  # it would move the variances to other voxels


def test_matrads_rows_run_y_fastest():
    matrix = vg.influence(case(), beamlet_mm=24, **DEVICE)
    cube = matrix.for_matrad().toarray().reshape((10, 12, 8), order="F")  # as MATLAB's reshape, to (y, x, z)
    np.testing.assert_array_equal(cube.transpose(2, 0, 1), matrix.dose_of([1]).array)


def test_the_stored_matrix_opens():
    matrix = vg.load_influence(ROOT / "tests/stored/0.4.0/matrix.npz")
    assert matrix.dose.shape == (960, 6)
    assert matrix.dvh(np.ones(6))["Target"].volume_cm3 == pytest.approx(2.16)


def test_a_damaged_file_is_refused():
    vg.influence(case(), beamlet_mm=24, output="whole.npz", **DEVICE)
    whole, arrays = Path("whole.npz").read_bytes(), dict(np.load("whole.npz"))
    Path("short.npz").write_bytes(whole[: len(whole) // 2])
    Path("flipped.npz").write_bytes(whole.replace(arrays["data"].tobytes(), arrays["data"][::-1].tobytes()))
    np.savez("beyond.npz", **arrays | {"indices": arrays["indices"] + 960})
    np.savez("later.npz", **arrays | {"record": np.bytes_(json.dumps({"format_version": 99}))})
    scipy.sparse.save_npz("other.npz", scipy.sparse.eye(3, format="csc"))
    for name in ("short", "flipped", "beyond", "later", "other", "missing"):
        with pytest.raises(vg.InputError, match=f"{name}.npz"):
            vg.load_influence(f"{name}.npz")


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (
            {"sources": [{"type": "point", "nuclide": "F-18", "position_mm": [0, 0, 0]}]},
            {},
            r"sources\[0\] has no field",
        ),
        ({}, {"target": "target"}, 'did you mean "Target"'),
        (
            {"sources": [BEAM | {"position_mm": [20, -99, 0], "field_mm": [5, 5]}]},
            {"target": "Target"},
            "no beamlet sees",
        ),
        ({}, {"beamlet_mm": 0}, "`beamlet_mm` is 0"),
        ({}, {"beamlet_mm": 0.02}, "over 1000000 beamlets"),
        ({}, {"histories_per_beamlet": 1}, "from 2 to"),
        ({}, {"target_margin_mm": 1}, "requires `target`"),
        ({}, {"threshold": 1}, "`threshold`"),
        ({}, {"output": "matrix.mat"}, r"ends in \.npz"),
    ],
)
def test_bad_input_is_refused(change, options, message):
    with pytest.raises(vg.InputError, match=message):
        vg.influence(case_with_target(**change), **options)


def test_a_matrix_beyond_the_memory_is_refused_after_its_first_beamlets():
    block = {"size": [100] * 3, "spacing_mm": [1] * 3, "origin_mm": [-49.5] * 3, "material": "water"}
    electrons = BEAM | {"particle": "electron", "energy_MeV": 20, "field_mm": [10, 10]}
    with pytest.raises(vg.InputError, match=r"the matrix, with about .* entries, needs about"):
        vg.influence(
            {"phantom": block, "sources": [electrons]},
            beamlet_mm=0.01,
            histories_per_beamlet=3000,
            threshold=0,
            **DEVICE,
        )
