"""Requests that are too large for a model shrink until they fit."""

import pytest

from tests.agent.steps import later, talk
from tests.support.replies import HttpError

TOO_LARGE = HttpError(400, "invalid_request_error", "prompt is too long")
NOTES = "\n".join(f"note {n}: the supplier delivers on weekdays" for n in range(70))


@pytest.mark.slow
def test_a_write_back_that_is_too_large_is_divided_and_loses_nothing(team, ops):
    team.model.on_memory("ops", TOO_LARGE)
    talk(team, ops, NOTES)
    ops.say("/new")
    team.model.expect("ops", kind="memory", nth=3)
    team.settle()
    refused, *parts = team.model.asked("ops", kind="memory")
    assert all(len(part.heard) < len(refused.heard) for part in parts)
    assert all(any(line in part.heard for part in parts) for line in NOTES.splitlines())
    assert not ops.containing("could not update")


@pytest.mark.slow
def test_a_write_back_that_never_fits_ends_with_one_message(team, ops):
    team.model.on_memory("ops", *[TOO_LARGE] * 50)
    talk(team, ops, NOTES)
    ops.say("/new")
    ops.expect("even a short request")
    team.settle()
    asked = len(team.model.asked("ops", kind="memory"))
    later(team, hours=7)
    assert len(team.model.asked("ops", kind="memory")) == asked < 10
    assert len(ops.containing("even a short request")) == 1


@pytest.mark.slow
def test_a_hand_over_shrinks_until_the_model_takes_it(team, ops):
    for number in range(8):
        talk(team, ops, f"{number} {NOTES[:1100]}")
    team.model.default = lambda prompt: TOO_LARGE if prompt.text.count("supplier") > 110 else "Fits"
    ops.say("and now?")
    assert ops.expect("Fits")
