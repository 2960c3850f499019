"""A result in the browser of a phone: its diff, and its buttons."""

import re

import pytest
from playwright.sync_api import expect

from bot.channels.web import diffs
from tests.agent.branches.project import commit, git, put
from tests.channels.web.phone import fits, phone, press
from tests.gate.steps import needs_sandbox
from tests.support.claude import API_KEY
from tests.work.test_results import EVALUATOR, dev, project, result, shell, verdict  # noqa: F401

AWKWARD = r"""
seq 1 300000 > huge.txt
seq 1 1200 > long.txt
head -c 3000 /dev/zero > picture.png
head -c 400000 /dev/zero | tr '\0' x > minified.js
printf '<script>alert(1)</script>\n++ b/forged\nsafe\r+forged\n\342\200\256evil\n' \
    > '<img src=x>.html'
printf 'caf\351\n' > "$(printf 'odd\nname\351')"
echo starred > '*'
echo 'print(1)' > zz.py
mkdir -p .github/workflows; echo 'on: push' > .github/workflows/ci.yml
for n in $(seq 10 25); do echo $n > n$n.txt; done
"""


def offered(team, dev, dashboard, command, label="Merge"):  # noqa: F811
    team.model.on("dev", "Add a", shell(command), "Wrote <b>it</b>.")
    team.model.on_job(EVALUATOR, verdict("met"), verdict("met", "met"))
    dashboard.start()
    dev.say("/task #dev Add a")
    result(team, dev, label=label)


def test_a_file_cannot_forge_a_header_or_a_sign():
    diff = (
        "diff --git a/x b/x\nold mode 100644\n--- a/x\n+++ b/x\n@@ -1 +1 @@\n--- a\r\n+++ b\x0c-c\n"
    )
    assert diffs.split(diff) == [
        ("file", "old mode 100644"),
        ("hunk", "@@ -1 +1 @@"),
        ("del", "--- a"),
        ("add", "+++ b\x0c-c"),
    ]


def test_a_long_line_loses_nothing():
    rows = diffs.split("+" + "abc" * 200)
    assert "".join(row.text.removeprefix("↪") for row in rows) == "+" + "abc" * 200
    assert {row.look for row in rows} == {"add"} and len(rows) == 4


@pytest.mark.slow
@needs_sandbox
def test_a_result_is_sent_back_discarded_recovered_pushed_and_merged(team, dev, project, dashboard):  # noqa: F811
    remote = team.home.parent / "remote.git"
    git(project, "init", "-q", "--bare", str(remote))
    git(project, "remote", "add", "origin", str(remote))
    team.model.on("dev", "/stop is the word", shell("echo two > a.txt"), "Changed it.")
    offered(team, dev, dashboard, "echo one > a.txt")
    page = phone(dashboard, "/")
    page.locator("#results").get_by_role("link", name="Add a").click()
    expect(page.locator(".diff .add")).to_have_text("+one")
    expect(page.locator("#summary")).to_contain_text("all green")
    fits(page, "result")
    page.get_by_label("Ask for changes").fill("/stop is the word to use")
    press(page, "Send back")
    expect(page.locator(".diff .add")).to_have_text("+two")
    press(page, "Discard")
    expect(page.locator("#toast")).to_have_text(re.compile("Add a\nYou can recover"))
    expect(page.get_by_role("button", name="Merge")).to_have_count(0)
    press(page, "Recover")
    press(page, "Push")
    expect(page.locator("#pressed")).to_contain_text("Pushed")
    assert git(remote, "branch")
    put(project, {"a.txt": "mine\n"})
    press(page, "Merge")
    expect(page.locator("#pressed")).to_contain_text("Not merged")
    fits(page, "result-refused")
    (project / "a.txt").unlink()
    press(page, "Merge")
    expect(page.locator("#summary .badge")).to_have_text("Merged")
    expect(page.locator("#pressed")).to_contain_text("Merged into main")
    assert git(project, "show", "main:a.txt") == "two"
    page.get_by_role("link", name="Task 1").click()
    expect(page.locator("#result")).to_contain_text("Merged")
    [correction] = team.run(lambda app: app.rt.journal.read.lessons.to_draft())
    assert correction.said == "/stop is the word to use"  # and the Discard was taken back


@pytest.mark.slow
@needs_sandbox
def test_a_used_button_leaves_every_message_on_every_channel(team, dev, project, dashboard):  # noqa: F811
    remote = team.home.parent / "remote.git"
    git(project, "init", "-q", "--bare", str(remote))
    git(project, "remote", "add", "origin", str(remote))
    offered(team, dev, dashboard, "echo one > a.txt")
    message, page = dev.card("Merge"), phone(dashboard, "/chat/dev")
    text, buttons = message.text, page.locator("#log article button:not(:has-text('Cancel'))")
    press(page, "Push")
    expect(buttons).to_have_text(["Merge", "Discard"])
    team.wait(lambda: list(message.buttons) == ["Merge", "Discard"])
    press(page, "Discard")
    expect(buttons).to_have_text(["Recover"])
    team.wait(lambda: not message.buttons)
    press(page, "Recover")
    expect(buttons).to_have_text(["Merge", "Push", "Discard"])
    press(page, "Merge")
    expect(buttons).to_have_count(0)
    expect(page.locator("#log")).to_contain_text("Wrote <b>it</b>.")
    assert message.text == text
    page.get_by_role("link", name="See the result").click()
    expect(page.locator("#summary .badge")).to_have_text("Merged")


@pytest.mark.slow
@needs_sandbox
def test_a_clash_is_shown_with_the_button_that_resolves_it(team, dev, project, dashboard):  # noqa: F811
    offered(team, dev, dashboard, "echo one > a.txt")
    commit(project, {"a.txt": "mine\n"})
    page = phone(dashboard, "/work/results/1")
    press(page, "Merge")
    expect(page.locator("#pressed")).to_contain_text("It clashes with newer work in a.txt")
    expect(page.get_by_role("button", name="Have it resolved")).to_be_visible()
    fits(page, "result-clash")


@pytest.mark.slow
@needs_sandbox
def test_a_failed_result_has_no_merge_button_at_hand(team, dev, dashboard):  # noqa: F811
    team.configure(isolation={"rounds": 1})
    offered(team, dev, dashboard, "echo broken > a.txt", label="Discard")
    page = phone(dashboard, "/work/results/1")
    expect(page.locator("#summary")).to_contain_text("1 failed")
    expect(page.locator("#decide button")).to_have_text(["Discard"])
    fits(page, "result-failed")


@pytest.mark.slow
@needs_sandbox
def test_large_binary_and_hostile_diffs_stay_text_and_fit_a_phone(team, dev, dashboard):  # noqa: F811
    key = f"printf '%s%s\\n' {API_KEY[:6]} {API_KEY[6:]} > key.txt"
    offered(team, dev, dashboard, AWKWARD + key)
    html = dashboard.get("/work/results/1").text
    assert len(html) < 100_000 and API_KEY[6:] not in html and "[secret:" in html
    page = phone(dashboard, "/work/results/1")
    files = page.locator(".changed")
    expect(files.first).to_contain_text("ci.yml")
    expect(files.first).to_contain_text("runs later")
    expect(files.filter(has_text="starred").locator(".diff .add")).to_have_text(["+starred"])
    expect(files.filter(has_text="<img src=x>.html").locator(".diff .add")).to_have_text(
        ["+<script>alert(1)</script>", "+++ b/forged", "+safe⟨U+000D⟩+forged", "+⟨U+202E⟩evil"]
    )
    assert page.locator("main img, main script, main b").count() == 0
    expect(page.get_by_role("button", name="Merge")).to_be_in_viewport()
    fits(page, "result-awkward")
    files.filter(has_text="long.txt").get_by_role("link").click()
    page.get_by_role("link", name="Last").click()
    expect(page.locator(".diff .add").last).to_have_text("+1200")
    page.go_back(), page.go_back()
    files.filter(has_text="huge.txt").get_by_role("link").click()
    expect(page.locator(".diff span")).to_have_count(500)
    page.goto(f"{dashboard.url}/work/results/1?page=2")
    expect(files.filter(has_text="picture.png")).to_contain_text("Not text")
    expect(files.filter(has_text="odd⟨U+000A⟩name")).to_contain_text("+caf")
    expect(files.last).to_contain_text("+print(1)")  # which the huge file before it does not hide
    fits(page, "result-awkward-2")
    addresses = ("2", "1?page=3", "1/diff?file=99", "1/diff?file=0", "1/diff?round=7")
    codes = [dashboard.get(f"/work/results/{address}").status_code for address in addresses]
    assert codes == [404, 404, 404, 400, 303]
