"""The tutorials run as they stand and print what they show, and the reference names every flag.

To be quick, each `voxgray run` of a tutorial is cut to a few histories. The figures that the page shows must
then agree within the noise of both runs.
"""

import json
import math
import os
import re
import shutil
import subprocess
import sys
import unittest
from pathlib import Path

from program import BINARY, ROOT, ProgramTest, record_of

STANDARD_ERRORS = 4
NUMBER = r"[-+]?\d+\.?\d*(?:e[-+]\d+)?"
# Lines whose numbers come from the random histories. The others must be the same to the last digit.
NOISY = re.compile(
    r"Maximum dose|Mean uncertainty|Energy per|\d+ mm |(Body|Tumor|Lung) "
    r"|Tumour |Normal liver|both lungs|Activity needed|With that activity"
    r"|(Liver|Lesion|Kidney|Right lobe|Left lobe|Lung bases|Prostate|Rectum) \d|Rods "
)
# A comparison of short runs says nothing of these.
VERDICT = re.compile(r"Pass rate|Result |Verdict |Figures |Target's mean|Beam's")

# Exit status 1 is a comparison that did not pass, as one of such short runs may not.
SHORT_RUNS = """
voxgray() {
  case $1 in
    run) "$BINARY" "$@" --histories "$HISTORIES" ;;
    commission) "$BINARY" "$@" --uncertainty 1% ;;
    verify) "$BINARY" "$@" --histories "$HISTORIES" || [ $? = 1 ] ;;
    compare) "$BINARY" "$@" || [ $? = 1 ] ;;
    *) "$BINARY" "$@" ;;
  esac
}
"""


def blocks(page: str, language: str) -> list[str]:
    return re.findall(rf"^```{language}\n(.*?)^```", page, re.DOTALL | re.MULTILINE)


def lines_of(text: str) -> list[str]:
    return [" ".join(line.split()) for line in text.splitlines() if line.strip()]


def words_of(line: str) -> str:
    """Without its numbers, and the marks of those that are mostly noise."""
    return re.sub(rf"{NUMBER}\*?|; mostly noise", "", line)


class TutorialTest(ProgramTest):
    def follow(self, name: str, histories: int) -> None:
        self.page = (ROOT / f"docs/tutorials/{name}.md").read_text()
        for file, text in re.findall(r"Save this as `(.+?)`.*?```json\n(.*?)```", self.page, re.DOTALL):
            (self.folder / file).write_text(text)
        (self.folder / "data").symlink_to(ROOT / "data")
        python_first = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        done = subprocess.run(
            ["sh", "-ec", SHORT_RUNS + "".join(blocks(self.page, "sh"))],
            cwd=self.folder,
            env=os.environ | {"PATH": python_first, "BINARY": BINARY, "HISTORIES": str(histories)},
            capture_output=True,
            text=True,
            check=False,
        )
        self.assertEqual(done.returncode, 0, done.stderr)
        self.warnings = done.stderr
        self.shown, self.printed = lines_of("".join(blocks(self.page, "text"))), lines_of(done.stdout)
        self.assertTrue(self.shown)
        for line in self.shown:
            if verdict := VERDICT.match(line):
                self.assertTrue(any(each.startswith(verdict[0]) for each in self.printed), line)
            elif NOISY.match(line):
                self.assertIn(words_of(line), map(words_of, self.printed))
            else:
                self.assertIn(line, self.printed)

    def figures(self, start: str) -> list[list[float]]:
        """The numbers in the first line that begins with `start` and a number: as shown, and as printed."""
        begins = re.compile(rf"{re.escape(start)} ?{NUMBER}")
        lines = [next(filter(begins.match, each)) for each in (self.shown, self.printed)]
        return [[float(word) for word in re.findall(NUMBER, line.removeprefix(start))] for line in lines]

    def assert_dose(self, start: str, column: int) -> None:
        """The next column is its uncertainty in per cent."""
        (shown, shown_noise), (found, noise) = (row[column : column + 2] for row in self.figures(start))
        allowed = STANDARD_ERRORS * math.hypot(shown * shown_noise, shown * noise) / 100
        self.assertAlmostEqual(found, shown, delta=allowed, msg=start)


class WaterTankTutorial(TutorialTest):
    def test_the_depth_dose_is_as_shown(self) -> None:
        histories = 500_000
        self.follow("water-tank", histories)
        self.assertEqual(blocks(self.page, "json"), [(ROOT / "data/examples/water-tank.json").read_text()])
        self.assertTrue((self.folder / "depth-dose.png").read_bytes().startswith(b"\x89PNG"))
        for depth in (2, 14, 50, 102, 202):
            self.assert_dose(f"{depth} mm ", 0)
            shown, found = (row[1] for row in self.figures(f"{depth} mm "))
            self.assertAlmostEqual(found / shown / math.sqrt(1e7 / histories), 1, delta=0.15)
        # Energies between 0 and 6 MeV have a standard deviation of at most 3.
        for shown, found in list(zip(*self.figures("Energy per history"), strict=True))[:3]:
            self.assertAlmostEqual(found, shown, delta=STANDARD_ERRORS * 3 / math.sqrt(histories))


class RadioembolisationTutorial(TutorialTest):
    def test_the_activity_is_as_shown(self) -> None:
        self.follow("radioembolisation", 100_000)
        for structure in ("Tumour ", "Normal liver "):
            self.assert_dose(structure, 3)
        for row in ("Activity needed ", "both lungs: "):
            self.assert_dose(row, 0)
        shunt = record_of(self.folder / "spheres")["radioembolisation"][0]["lung_shunt"]
        self.assertAlmostEqual(shunt["fraction"], 0.06, delta=0.001)


class CtScanTutorial(TutorialTest):
    def test_the_index_and_the_organs_doses_are_as_shown(self) -> None:
        self.follow("ct-scan", 1_000_000)
        self.assert_dose("Rods CTDI100 of ", 2)
        for structure in ("Right lobe ", "Left lobe ", "Lung bases "):
            self.assert_dose(structure, 2)


class SeedImplantTutorial(TutorialTest):
    def test_both_doses_are_as_shown(self) -> None:
        self.follow("seed-implant", 500_000)
        for structure in ("Prostate ", "Rectum "):
            self.assert_dose(structure, 2)
        in_tissue = [line for line in self.printed if line.startswith("Prostate 54.722")]
        self.shown, self.printed = self.shown[-2:], in_tissue
        self.assert_dose("Prostate ", 2)


@unittest.skipUnless(shutil.which("plastimatch"), "plastimatch is not installed")
class PatientTutorials(TutorialTest):
    def test_a_beam(self) -> None:
        self.follow("patient", 100_000)
        for structure in ("Body ", "Tumor ", "Lung "):
            self.assert_dose(structure, 2)
            self.assert_dose(structure, 4)

    def test_a_plan(self) -> None:
        self.follow("plan", 60_000)
        for structure in ("Tumor ", "Lung "):
            self.assert_dose(structure, 2)
        self.assertIn("not commissioned", self.warnings)
        self.assertTrue((self.folder / "gamma.html").is_file())

    def test_a_second_check(self) -> None:
        self.follow("second-check", 100_000)
        verdict = json.loads((self.folder / "check/verdict.json").read_text())
        self.assertTrue(verdict["commissioned"])
        target = verdict["plans"][0]["structures"][0]
        self.assertEqual((target["name"], target["role"]), ("Tumor", "target"))
        difference = target["mean"]["difference_percent"]
        self.assertAlmostEqual(difference["value"], 0, delta=STANDARD_ERRORS * difference["uncertainty"])

    def test_a_therapy(self) -> None:
        self.follow("therapy", 200_000)
        for structure in ("Liver", "Lesion", "Kidney"):
            self.assert_dose(f"{structure} ", 3)
        self.assertIn("of the decays are extrapolated", self.warnings)
        truths = re.findall(r"(?m)^(.+) truly has a half-life of (\d+) h, and (\S+) decays", self.page)
        curves = record_of(self.folder / "therapy")["activity"][0]["kinetics"]["curves"]
        for (name, hours, decays), curve in zip(truths, curves, strict=True):
            self.assertAlmostEqual(curve["decays"] / float(decays), 1, delta=0.05, msg=name)
            self.assertAlmostEqual(curve["half_life_s"] / 3600 / float(hours), 1, delta=0.05, msg=name)
        self.assertTrue((self.folder / "therapy/bed.dcm").is_file())


class CommandReference(ProgramTest):
    def flags(self, *command: str) -> set[str]:
        return set(re.findall(r"--[a-z][a-z-]+", self.voxgray(*command, "--help").stdout)) - {"--help"}

    def test_each_commands_section_names_its_flags_and_no_others(self) -> None:
        opening, *rest = (ROOT / "docs/commands.md").read_text().split("\n## ")
        sections = dict(section.split("\n", 1) for section in rest)
        device = sections["Choosing the device"]
        commands = re.findall(r"^  ([a-z]+)  ", self.voxgray("--help").stdout, re.MULTILINE)
        self.assertGreaterEqual(len(commands), 10)
        self.assertEqual([flag for flag in self.flags() if flag not in opening], [])
        for command in commands:
            self.assertIn(f"voxgray {command} ", opening)
            text = sections.get(command, "") + (device if f"`{command}`" in device else "")
            self.assertEqual(set(re.findall(r"`(--[a-z][a-z-]+)", text)), self.flags(command), command)
