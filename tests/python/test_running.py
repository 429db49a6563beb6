"""Runs give what the program gives, and behave in a Python process."""

import json
import locale
import os
import signal
import subprocess
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import voxgray as vg
from beams import write_beam_files
from cases import BEAM, DEVICE, assert_same_bits, case, case_in_files, case_with_target, image, numbers
from program import BACKEND, ROOT
from scans import write_export

RESULT_FILES = ("dose.nrrd", "uncertainty.nrrd", "structures.csv", "dvh.csv")
UNUSED_MATERIAL = {"materials": {"gel": {"density_g_cm3": 1, "mass_fractions": {"H": 1}}}}
ENDLESS = 1e13


def assert_same_files(a, b, names=RESULT_FILES):
    for name in names:
        assert Path(a, name).read_bytes() == Path(b, name).read_bytes(), name


def test_arrays_give_the_folder_that_the_program_writes(program):
    program(
        "run", case_in_files(), "-o", "theirs", "--backend", BACKEND, "--seed", 7, "--format", "nrrd,3ddose"
    )
    result = vg.run(case_with_target(), seed=7, **DEVICE)
    result.save("ours", formats=["nrrd", "3ddose"])
    assert {path.name for path in Path("ours").iterdir()} == {path.name for path in Path("theirs").iterdir()}
    assert_same_files("ours", "theirs", [*RESULT_FILES, "dose.3ddose"])
    theirs = json.loads(Path("theirs/run.json").read_text())
    assert result.record.keys() == theirs.keys()
    for key in theirs.keys() - {"seconds", "reductions", "input", "warnings", "files", "formats"}:
        assert result.record[key] == theirs[key], key
    with pytest.raises(vg.InputError, match="`overwrite`"):
        result.save("ours")


@pytest.mark.filterwarnings("ignore::voxgray.DoseWarning")
def test_every_kind_of_source_gives_the_programs_bits(program):
    write_export(Path.cwd())
    write_beam_files(Path.cwd())
    for index, given in enumerate(json.loads((ROOT / "tests/apps/every_key.json").read_text())):
        program("run", given, "-o", index, "--backend", BACKEND, "--histories", 300, "--no-report")
        np.testing.assert_array_equal(vg.run(given, histories=300, **DEVICE).dose, vg.read(str(index)).array)


def test_a_spekpy_model_gives_the_dose_of_its_file():
    file = ROOT / "data/examples/tube-120kv.spk"
    kev, per_kev, _ = np.loadtxt(file, delimiter=";").T

    class Spek:
        def get_spectrum(self, diff=True):
            return kev, per_kev * (1 if diff else 2)

    beam = {key: value for key, value in BEAM.items() if key != "energy_MeV"}
    of_model, of_file = (
        vg.run(case(sources=[beam | {"spectrum": each}]), **DEVICE) for each in (Spek(), file)
    )
    np.testing.assert_allclose(of_model.dose, of_file.dose, rtol=1e-4)


def test_a_run_stops_on_an_isodose():
    seed = {"type": "sealed", "model": "i125-6711", "position_mm": [0, 0, 0], "direction": [0, 0, 1]}
    tank = {"size": [9, 9, 9], "spacing_mm": [2, 2, 2], "origin_mm": [-8, -8, -8], "material": "water"}
    given = {"phantom": tank, "sources": [seed | {"strength": {"air_kerma_U": 1, "permanent": True}}]}
    target = vg.run(given, uncertainty=0.05, isodose=60, histories=ENDLESS, **DEVICE).record["target"]
    assert target["isodose"] == pytest.approx(60)
    assert 0 < target["reached"] <= 0.05


def test_a_saved_result_from_arrays_resumes_and_merges(program):
    whole = vg.run(case_with_target(), histories=5000, output="whole", **DEVICE)
    with vg.Simulator(case_with_target(), **DEVICE) as simulator:
        first, rest = simulator.run(), simulator.run(first_history=2000, histories=3000)
    for folder in ("first", "ours", "theirs"):
        first.save(folder)
    rest.save("rest")

    resumed = vg.resume(case_with_target(), "ours", histories=5000, **DEVICE)
    assert resumed.record["resumed_histories"] == 2000
    assert_same_bits(resumed, whole)
    assert_same_bits(vg.merge(["first", Path("rest")], "merged"), whole)
    program("run", case_in_files(), "-o", "theirs", "--resume", "--histories", 5000, "--backend", BACKEND)
    program("merge", "first", "rest", "-o", "their-merge")
    for folder in ("ours", "merged", "theirs", "their-merge"):
        assert_same_files(folder, "whole")
    with pytest.raises(vg.InputError, match="another problem"):
        vg.resume(case(image(numbers() + 40)), "first", histories=5000, **DEVICE)
    with pytest.raises(vg.InputError, match="both hold history 0"):
        vg.merge(["first", "whole"], "twice")


def test_a_simulator_gives_fresh_runs_whatever_came_before():
    ct = numbers()
    activity = {"type": "activity", "nuclide": "Y-90", "image": image(1e3 * (ct > 0)), "unit": "Bq/ml"}
    with vg.Simulator(case(image(ct)), **DEVICE) as simulator:
        ct[...] = -1000
        for sources in ([BEAM | {"particle": "electron"}], [activity], None):
            with pytest.raises(vg.InputError, match=r"sources\[0\]"):
                simulator.run([BEAM | {"direction": [0, -1, 0]}])
            assert_same_bits(
                simulator.run(sources, seed=3), vg.run(case(sources=sources or [BEAM]), seed=3, **DEVICE)
            )
    with pytest.raises(vg.InputError, match="closed"):
        simulator.run()


def test_a_simulator_keeps_its_files_when_the_folder_changes(monkeypatch):
    simulator = vg.Simulator(case_in_files(), **DEVICE)
    ct = str(Path("ct.nrrd").resolve())
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    assert simulator.run().record["input"]["phantom"]["ct"] == ct


def test_check_gives_the_programs_record(program):
    record = vg.check(case_in_files(), seed=4, **DEVICE)
    assert record == json.loads(
        program("check", case_in_files(), "--json", "-", "--seed", 4, "--backend", BACKEND).stdout
    )
    assert record["phantom"]["size"] == [12, 10, 8]
    mask = image(numbers() > 0)
    unfinished = {
        "phantom": {"labels": mask, "tissues": dict.fromkeys(np.unique(mask.array), "water")},
        "sources": [BEAM],
    }
    assert vg.check(unfinished)["histories"] is None
    assert " CPU thread" in vg.devices()["cpu"]


def test_it_stops_on_its_uncertainty():
    for target in (0.1, "10%"):
        record = vg.run(case(), uncertainty=target, **DEVICE).record
        assert (record["ended_by"], record["target"]["uncertainty"]) == ("uncertainty", 0.1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"histories": 1.5}, '`histories` is "1.5"; expected a whole number'),
        ({"histories": True}, "`histories`"),
        ({"seed": -1}, "`seed`"),
        ({"backend": "gpu"}, "`backend`"),
        ({"uncertainty": "fine"}, "expected a fraction"),
        ({"uncertainty": np.nan}, "`uncertainty`"),
        ({"in_structure": "Target"}, "`in_structure` requires `uncertainty`"),
        ({"time_limit_s": -1}, "`time_limit_s`"),
        ({"formats": ["dcm"]}, "`formats` requires `output`"),
        ({"output": "out", "formats": "png"}, "`formats` is"),
        ({"output": "out", "overwrite": "no"}, "expected True or False"),
        ({"output": "out", "resume": True, "checkpoint": False}, "`resume` excludes `checkpoint=False`"),
        ({"output": 5}, "expected a path"),
        ({"progress": "yes"}, "`progress`"),
    ],
)
def test_a_wrong_option_is_refused_under_its_keyword(options, message):
    with pytest.raises(vg.InputError, match=message):
        vg.run(case(), **options)
    assert not Path("out").exists()


def test_a_misspelt_keyword_gets_a_suggestion():
    with pytest.raises(TypeError, match='did you mean "histories"'):
        vg.run(case(), histries=5)


def test_warnings_point_at_the_caller_and_may_be_errors():
    with pytest.warns(vg.DoseWarning, match="defined but not used") as caught:
        result = vg.run(case(**UNUSED_MATERIAL), **DEVICE)
    assert [(each.filename, str(each.message)) for each in caught] == [(__file__, result.warnings[0])]
    with pytest.raises(vg.DoseWarning):
        vg.run(case(**UNUSED_MATERIAL), histories=ENDLESS, output="early")
    assert not Path("early").exists()

    # A warning about the dose comes when the work is done, which must then not be lost.
    with warnings.catch_warnings(action="error"), pytest.raises(vg.DoseWarning, match="mostly noise"):
        vg.run(case_with_target(), output="late", **DEVICE)
    assert Path("late/tally.bin").exists()


def press_ctrl_c(_share=None):
    os.kill(os.getpid(), signal.SIGINT)


def test_ctrl_c_leaves_a_checkpoint_and_a_usable_simulator():
    with vg.Simulator(case(), **DEVICE) as simulator:
        with pytest.raises(KeyboardInterrupt):
            simulator.run(histories=ENDLESS, output="out", progress=press_ctrl_c)
        assert_same_bits(simulator.run(), vg.run(case(), **DEVICE))
    with pytest.warns(vg.DoseWarning, match="unfinished"):
        saved = vg.merge(["out"], "merged")
    assert_same_bits(saved, vg.run(case(), histories=saved.histories, **DEVICE))


@pytest.mark.parametrize(
    "work",
    [
        lambda: vg.run(case(), histories=ENDLESS, **DEVICE),
        lambda: vg.influence(case(), histories_per_beamlet=1e9, beamlet_mm=1, **DEVICE),
    ],
)
def test_other_threads_run_meanwhile_and_can_interrupt(work):
    threading.Timer(0.3, press_ctrl_c).start()  # it could never fire if the GIL were held
    with pytest.raises(KeyboardInterrupt):
        work()


def test_threads_have_simulators_of_their_own():
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(lambda seed: vg.run(case(), seed=seed, **DEVICE), range(3)))
    for seed, result in enumerate(results):
        assert_same_bits(result, vg.run(case(), seed=seed, **DEVICE))
    simulator = vg.Simulator(case(), **DEVICE)
    with pytest.raises(vg.InputError, match="running already"):
        simulator.run(progress=lambda _: simulator.run())


def test_progress_reaches_a_function_or_a_bar(capsys, monkeypatch):
    shares = []
    vg.run(case(), progress=shares.append, **DEVICE)
    assert shares == sorted(shares)
    assert shares[-1] == 1

    monkeypatch.setattr("voxgray._listener.QUIET_SECONDS", 0)
    vg.run(case(), **DEVICE)
    assert capsys.readouterr().err == ""
    monkeypatch.setitem(sys.modules, "ipykernel", object())
    vg.run(case(), **DEVICE)
    assert " histories" in capsys.readouterr().err


@pytest.mark.skipif(
    not Path("/usr/share/i18n/locales/de_DE").exists(), reason="the package locales is missing"
)
def test_a_locale_with_a_decimal_comma_changes_no_file(monkeypatch):
    subprocess.run(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", "./de_DE"], check=True)
    monkeypatch.setenv("LOCPATH", str(Path.cwd()))
    dose = vg.Image(np.linspace(0.5, 1.5, 24).reshape(2, 3, 4), (0.5, 1.5, 2.5), (-0.25, 0, 0.75), unit="Gy")
    earlier = locale.setlocale(locale.LC_ALL)
    try:
        locale.setlocale(locale.LC_ALL, "de_DE")
        for name in ("a.nrrd", "a.mha", "a.nii", "a.dcm", "a.3ddose"):
            dose.save(name)
            vg.convert(name, f"{name}.mha")
    finally:
        monkeypatch.delenv("LOCPATH")
        locale.setlocale(locale.LC_ALL, earlier)
    for path in Path().glob("a.*"):
        read = vg.read(path)
        np.testing.assert_allclose(
            read.spacing_mm + read.origin_mm, dose.spacing_mm + dose.origin_mm, atol=1e-6
        )
        np.testing.assert_allclose(read.array, dose.array, rtol=1e-4)
