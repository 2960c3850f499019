"""The card for a host that a sealed command was refused."""

import pytest

from tests.gate.steps import begin, cards, needs_sandbox, results, shell
from tests.support.web import site  # noqa: F401

# ruff: noqa: F811

pytestmark = needs_sandbox


@pytest.fixture
def ops(team, site):
    site.text("/page", "PAGE")
    team.configure(web={"private": ["site.test", "other.test"]})
    chat = team.hire("ops", grants={"sealed": True})
    team.start()
    return chat


def fetch(site, *hosts, **more):
    urls = " ".join(site.at("/page", host) for host in hosts or ["site.test"])
    return shell(f"echo ran >> runs; curl -sS {urls}", **more)


@pytest.mark.slow
def test_the_hosts_of_a_command_share_a_card_that_outlasts_a_restart(team, ops, site):
    both = fetch(site, "site.test", "other.test")
    begin(team, ops, both, both)
    card = ops.card()
    assert f"site.test:{site.server_port}\nother.test:{site.server_port}" in card.text
    assert [*card.buttons] == ["Approve", "Deny", "Allow for this task", "Allow for this project"]
    assert not site.requests
    team.restart()
    ops.tap("Allow for this task", card)
    refused, allowed = results(team, ops)
    assert "refused connections to site.test" in refused
    assert "Run the command again" in refused
    assert "PAGEPAGE" in allowed
    assert (team.workspace("ops") / "runs").read_text() == "ran\nran\n"
    assert len(cards(ops)) == 1

    team.settle(ended=True)
    begin(team, ops, fetch(site), task="another job")
    assert ops.card() is not card


@pytest.mark.slow
def test_a_project_s_host_lasts_until_it_is_revoked(team, ops, site):
    begin(team, ops, fetch(site))
    ops.tap("Allow for this project", ops.card())
    results(team, ops)
    begin(team, ops, fetch(site), task="second job")
    assert "PAGE" in results(team, ops, 2)[-1]
    ops.say("/grants")
    ops.tap("Revoke host 1", ops.expect("may connect to site.test"))
    ops.expect("Grants revoked: 1")
    begin(team, ops, fetch(site), task="third job")
    ops.card()
    assert len(site.requests) == 1


def test_approve_allows_only_the_same_command(team, ops, site):
    begin(team, ops, fetch(site), fetch(site), shell(f"curl -s {site.at('/other')}"))
    ops.tap("Approve", ops.card())
    assert "/other" in ops.card().text
    assert site.paths == ["/page"]


@pytest.mark.slow
def test_a_denied_host_is_not_asked_for_again(team, ops, site):
    begin(team, ops, fetch(site), fetch(site))
    ops.tap("Deny", ops.card())
    assert all("The owner denied connecting" in result for result in results(team, ops))
    assert len(cards(ops)) == 1
    assert not site.requests


@pytest.mark.slow
def test_an_allowed_name_with_a_private_address_is_explained(team, ops, site):
    begin(team, ops, fetch(site, "public.test"), fetch(site, "public.test"))
    ops.tap("Allow for this task", ops.card())
    assert "leads to a private address" in results(team, ops)[1]
    assert not site.requests


def test_the_chat_goes_on_while_the_card_waits(team, ops, site):
    begin(team, ops, fetch(site))
    card = ops.card()
    team.model.on("ops", "why that host", "It has the page")
    ops.reply(card, "why that host?")
    ops.expect("It has the page")
    assert "This ran" in team.model.results("ops")[0]
    team.model.on("ops", "has now allowed", "Going on")
    ops.tap("Allow for this task", card)
    ops.expect("Going on")


def test_a_stopped_task_s_receipt_keeps_the_command_that_ran(team, ops, site):
    begin(team, ops, fetch(site))
    ops.card()
    ops.say("/stop")
    assert "exit 0" in ops.expect("Receipt").text


@pytest.mark.slow
def test_a_background_command_is_told_how_to_ask(team, ops, site):
    team.model.on("ops", "in the foreground", "Understood")
    begin(team, ops, fetch(site, background=True))
    ops.expect("Understood")
    assert not site.requests


@pytest.mark.slow
def test_a_registry_on_loopback_is_refused_in_words_until_it_is_allowed(team, ops, site):
    install = shell(f"registry={site.url}/page; curl -sS $registry")
    begin(team, ops, install, install)
    card = ops.card()
    assert "your own machine" in card.text
    ops.tap("Allow for this task", card)
    refused, allowed = results(team, ops)
    assert "The owner has not allowed 127.0.0.1" in refused
    assert "PAGE" in allowed
