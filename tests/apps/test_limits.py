"""Inputs past a limit are refused before they cost memory."""

import json
import resource

from program import Json, ProgramTest, small_case

WATER = {"density_g_cm3": 1, "mass_fractions": {"H": 0.11, "O": 0.89}}


def cap_memory() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))


def past_limits() -> list[tuple[str, str]]:
    """A part of the message, and the input."""
    case = small_case()
    phantom, source = case["phantom"], case["sources"][0]
    spectrum = {"edges_MeV": [1 + k / 1000 for k in range(10_002)], "weights": [1] * 10_001}
    binned = {key: value for key, value in source.items() if key != "energy_MeV"} | {"spectrum": spectrum}
    changes: list[tuple[str, Json]] = [
        ("4096", {"phantom": phantom | {"size": [4097, 1, 1]}}),
        ("1000000000", {"phantom": phantom | {"size": [1001, 1000, 1000]}}),
        ("MiB of memory", {"phantom": phantom | {"size": [1000, 1000, 1000]}}),
        ("MiB of memory", {"phantom": phantom | {"size": [400, 400, 400]}}),
        ("10000", {"phantom": phantom | {"shapes": phantom["shapes"] * 10_001}}),
        ("255", {"materials": {f"m{k}": WATER for k in range(256)}}),
        ("1000", {"sources": [source] * 1001}),
        ("10001", {"sources": [binned]}),
        ("1000000000000000", {"histories": 10**15 + 1}),
    ]
    texts = [(message, json.dumps(case | change)) for message, change in changes]
    return [*texts, ("16", "[" * 100_000), ("8 MiB", " " * (8 << 20) + "{}")]


class Limits(ProgramTest):
    def test_each_is_refused_under_a_memory_cap(self) -> None:
        for message, text in past_limits():
            with self.subTest(message):
                (self.folder / "in.json").write_text(text)
                self.refused(
                    message, "run", "in.json", "-o", "out", "--backend", "cpu", preexec_fn=cap_memory
                )
                self.assertFalse((self.folder / "out").exists())
