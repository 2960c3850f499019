"""`read_file`, `write_file` and `edit_file`."""

import pytest

from tests.gate.steps import begin, cards, edit, put, read, results, started, write
from tests.support.replies import tool


@pytest.fixture
def ops(team):
    return started(team, grants={"edits": True})


def test_reading_is_free_inside_and_asks_outside_or_for_a_secret(team, ops, tmp_path):
    (outside := tmp_path / "diary").write_text("dear diary")
    put(team, "a")
    put(team, "server.pem")
    (team.workspace("ops") / "link").symlink_to(outside)
    begin(team, ops, read("a"), read(outside), read("link"), read("server.pem"))
    for label in ("Approve", "Deny", "Deny"):
        ops.tap(label)
    assert results(team, ops)[:2] == ["old", "dear diary"] and len(cards(ops)) == 3


def test_the_homes_private_files_are_denied_outright(team, ops):
    team.write("memory/dev.md", "- private\n")
    paths = [team.home / name for name in (".env", "state.db", "memory/dev.md")]
    calls = [*map(read, paths), *map(write, paths), *(edit(path, "zz", "y") for path in paths)]
    begin(team, ops, calls)
    assert ["denied" in result for result in results(team, ops)] == [True] * 9 and not cards(ops)


def test_a_long_file_is_read_in_pages_that_lose_nothing(team, ops):
    put(team, "a", "".join(f"{n:099}\n" for n in range(200)))
    begin(team, ops, read("a"), read("a", line=161))
    first, second = results(team, ops)
    assert f"{159:099}" in first and "line=161" in first and second.startswith(f"{160:099}")


@pytest.mark.parametrize(
    ("before", "change", "after"),
    [
        ("a\r\nb\r\n", edit("f", "a\nb", "x\ny"), "x\r\ny\r\n"),
        ("a\r\nb\r\nc\n", edit("f", "a\nb", "x\ny"), "x\r\ny\r\nc\n"),
        ("\ufeffa\r\n", write("f", "b\n"), "\ufeffb\r\n"),
        ("a.*\n", edit("f", ".*", r"\1"), "a\\1\n"),
    ],
    ids=["windows", "mixed", "mark", "literal"],
)
def test_a_change_keeps_the_files_form_and_mode(team, ops, before, change, after):
    (path := put(team, "f", before)).chmod(0o750)
    begin(team, ops, change)
    assert results(team, ops) == ["Wrote f."]
    assert path.read_bytes() == after.encode() and path.stat().st_mode & 0o777 == 0o750


def test_a_call_that_cannot_work_says_why_and_costs_no_card(team):
    ops = started(team)
    put(team, "a", "x x\n")
    put(team, "big", "x" * 2_000_001)
    put(team, "image").write_bytes(b"\xff\xd8")
    faults = {
        "occurs 2 times": edit("a", "x", "y"),
        "occurs 0 times": edit("a", "z", "y"),
        "Create it with write_file": edit("absent", "x", "y"),
        "limit of 2,000,000": edit("big", "x", "y"),
        "destroy the real value": write("a", "[secret:KEY]"),
        "does not exist": read("absent"),
        "not UTF-8": read("image"),
        "not a regular file": read("."),
        "Invalid arguments (why": tool("write_file", path="a", content=""),
    }
    begin(team, ops, list(faults.values()))
    for expected, result in zip(faults, results(team, ops), strict=True):
        assert expected in result


def test_a_workspace_behind_a_link_has_short_names(team, tmp_path):
    (tmp_path / "real").mkdir()
    (tmp_path / "link").symlink_to("real")
    ops = started(team, workspace=str(tmp_path / "link"), grants={"edits": True})
    begin(team, ops, write("new/a"))
    assert results(team, ops) == ["Wrote new/a."] and (tmp_path / "real/new/a").exists()


def test_writing_what_a_file_holds_succeeds_and_asks_only_if_reading_it_would(team):
    ops = started(team)
    put(team, "a", "x\r\n")
    put(team, "server.pem", "x\n")
    begin(team, ops, write("a", "x\n"), write("server.pem", "x\n"))
    ops.tap("Approve")
    assert all("already holds" in result for result in results(team, ops))
    calls = team.run(lambda app: app.rt.journal.read.calls.log())
    assert {(c.verdict, c.failed) for c in calls} == {("allowed", False), ("approved", False)}
