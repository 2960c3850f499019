"""The self-test passes only where the boundary holds, and otherwise says why."""

import pytest

from bot.tools.sealed import bubblewrap, policy, selftest
from bot.tools.sealed.selftest import Problem


def test_a_sound_sandbox_passes(machine):
    assert selftest.examine().passed


def test_a_sandbox_that_shares_the_network_fails(machine, monkeypatch):
    command = bubblewrap.command
    monkeypatch.setattr(bubblewrap, "command", lambda *a: [*command(*a)[:-1], "--share-net", "--"])
    assert selftest.examine() == selftest.Report(Problem.LEAKS, "network")


def test_a_sandbox_that_hides_nothing_fails(machine, monkeypatch):
    monkeypatch.setattr(policy, "_covers", lambda shown, hidden: [])
    assert selftest.examine() == selftest.Report(Problem.LEAKS, "home, secret files, sockets")


def test_a_machine_without_bubblewrap_is_told_so(machine, monkeypatch):
    monkeypatch.setenv("PATH", str(machine.project))
    assert selftest.examine().problem is Problem.MISSING


@pytest.mark.parametrize("cause", [Problem.APPARMOR, Problem.CONTAINER, Problem.FAILED])
def test_a_refusal_is_quoted_with_its_likely_cause(machine, monkeypatch, cause):
    refusal = "bwrap: setting up uid map: Permission denied"
    machine.put("bwrap", f"#!/bin/sh\necho '{refusal}' >&2; exit 1").chmod(0o755)
    monkeypatch.setenv("PATH", str(machine.project))
    monkeypatch.setattr(selftest, "APPARMOR_SWITCH", machine.project / "apparmor")
    monkeypatch.setattr(selftest, "CONTAINER_SIGNS", [machine.project / "container"])
    machine.put(cause.value, "1\n")
    report = selftest.examine()
    assert report.problem is cause
    assert refusal in report.detail
