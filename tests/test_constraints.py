"""The pinned versions, as pip reads them on each supported platform."""

from pathlib import Path

import pytest
from packaging.requirements import Requirement

CONSTRAINTS = Path(__file__).parent.parent / "constraints.txt"


@pytest.mark.parametrize(
    ("system", "machine", "held_back"),
    [("darwin", "x86_64", True), ("darwin", "arm64", False), ("linux", "x86_64", False)],
)
def test_only_an_intel_mac_gets_the_last_cryptography_built_for_it(system, machine, held_back):
    platform = {"sys_platform": system, "platform_machine": machine}
    lines = CONSTRAINTS.read_text().splitlines()
    pins = [Requirement(line) for line in lines if line.startswith("cryptography==")]
    [pin] = [pin for pin in pins if pin.marker.evaluate(platform)]
    assert ("48.0.1" in pin.specifier) == held_back
