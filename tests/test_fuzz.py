"""A few cases of each fuzzer, so that they keep working, and the faults that they have found."""

import asyncio
import contextlib
import random
import subprocess
import sys
from datetime import datetime
from pathlib import Path
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import pytest

from benchmarks.fuzz import harness, versions
from benchmarks.fuzz.__main__ import TARGETS
from bot.gate.dependencies import Dependencies
from bot.gate.whitelist.expansion import Expander
from bot.gate.whitelist.syntax import Miss
from bot.home import credentials, mcp_paste, proxies
from bot.home.schema import Document, HomeError
from bot.home.secrets import Redactor
from bot.home.settings import Settings
from bot.home.timetable import checked_time, runs
from bot.memory import terms
from bot.memory.document import MemoryDocument
from bot.memory.importing import imported
from bot.models import reasoning, schemas
from bot.models.base import ModelError
from bot.models.embedding import files as embedding_files
from bot.models.output_limit import room_named
from bot.models.waits import named_wait
from bot.tools import bash_tree
from bot.tools.pipes import reporting_failures
from bot.work import answers
from bot.work.pipeline import filling

LEFT_OUT = {"command_arguments"}  # its service would run until the tests end


@pytest.mark.filterwarnings("ignore:::PIL")
@pytest.mark.parametrize("name", sorted(TARGETS.keys() - LEFT_OUT))
def test_a_target_passes_its_first_cases(name, monkeypatch):
    monkeypatch.setattr(harness, "GROWTH_SHARE", 0)  # a test must not depend on speed
    for seed in range(3):
        TARGETS[name](random.Random(seed))


@pytest.mark.parametrize("value", ["9999ſ", f"Wed, 21 Oct 2026 07:{'9' * 20}:00 GMT"])
def test_a_wait_that_is_nonsense_is_no_wait(value):
    assert named_wait({"Retry-After": value}, None) == 0


def test_a_refusal_with_an_endless_number_names_no_room():
    assert room_named(ModelError("quota", f"can only afford {'9' * 5000}"), 16_000) is None


def test_an_answer_that_quotes_thousands_of_tags_stays_whole():
    answer = "Use " + "`<think>` " * 5000
    assert reasoning.split(f"<think>Hm.</think>{answer}").answer == answer


def test_reasoning_after_many_quoted_tags_is_removed():
    answer = "Use `<think>a</think>` here.\n" * 500
    assert reasoning.split(f"{answer}<think>Hm.</think>Done.").answer == f"{answer}Done."


@pytest.mark.parametrize("bound", [{"multipleOf": 0}, {"maxLength": -1}, {"minItems": -1}])
def test_an_impossible_bound_is_not_sent_to_the_provider(bound):
    schema = {"type": "object", "properties": {"a": {"type": "string", **bound}}}
    sent = schemas.AdaptedSchema(schema, schemas.CLAUDE).schema["properties"]["a"]
    assert sent.keys() == {"type", "description"}


def test_servers_may_come_from_a_merge_key():
    text = "mcpServers:\n  <<: {a: {command: run}}\n"
    assert mcp_paste.read("config.yaml", text).read(Settings).mcp_servers["a"].command == "run"


def test_a_pipe_after_an_endless_run_of_operators_still_reports_its_failure():
    line = reporting_failures(f"echo '{')|' * 9000}' | (cat; false) | head -c 2 && echo next")
    done = subprocess.run(["bash", "-c", line], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, ")|")


@pytest.mark.parametrize("line", ["false | echo '{}'", "echo '{}' | false | cat"])
def test_a_pipe_beside_thousands_of_quoted_bars_still_reports_its_failure(line):
    line = line.format("word|" * 9000)
    assert subprocess.run(["bash", "-c", reporting_failures(line)], capture_output=True).returncode


def test_an_endless_pipeline_is_outlined_by_its_ends():
    line = "a |\n" * 9000 + "b"
    root = bash_tree.outline(line)
    assert (root.end_byte, root.text.count(b"|")) == (len(line), 2 * bash_tree.BARS_KEPT)


def test_a_reply_s_lone_surrogate_is_replaced():
    assert answers.read({"a": "text"}, r'{"a": "x\ud83d"}') == {"a": "x\ufffd"}


@pytest.mark.parametrize("zone", ["America/New_York", "Pacific/Kiritimati"])
def test_the_last_day_of_the_calendar_can_be_shown(zone):
    [moment] = runs(checked_time("9999-12-31 23:59"), ZoneInfo("America/New_York"), 0)
    assert datetime.fromtimestamp(moment, ZoneInfo(zone)).year == 9999


@pytest.mark.parametrize("typed", ["127.0.0.256:80", "http://[:1:1]:80", "http://[1.2.3.4]"])
def test_a_proxy_with_a_mistyped_address_is_refused(typed):
    with pytest.raises(proxies.ProxyError, match="is not an address"):
        proxies.cleaned("https_proxy", typed)


@pytest.mark.parametrize("text", [r'a: "\U00110000"', "%YAML 1.3\n---\na: b"])
def test_what_the_yaml_library_trips_over_is_a_fault(text):
    with pytest.raises(HomeError, match="not valid YAML"):
        Document("a.yaml", text)


@pytest.mark.parametrize("script", ["\n\n  ps aux", "cd x; A='b;c' D=e docker logs a"])
def test_a_report_on_other_programs_is_recognised_after_blanks_and_variables(script):
    assert "hunter22" not in credentials.mask_output(script, "mysql -phunter22")


def test_a_folder_too_long_to_exist_is_not_entered():
    found = Dependencies(Path("/nowhere"))
    found.add_line(f"git -C {'a/' * 3000} push", found.root)
    assert list(found.refs) == [found.root]


def test_an_import_leaves_out_a_secret_in_an_underlined_heading():
    other = MemoryDocument.of(f"Key ghp_{'a1' * 18}\n===\n- It works\n".encode())
    after, result = imported(MemoryDocument([]), other, "Imported", Redactor())
    assert "ghp_" not in after.text and result == (1, 0, [1])


@pytest.mark.parametrize(
    "text",
    ["## Facts\nPlans\n===\n- a\n", "## Facts\n  Staging:\n  - a\n", "## Facts\nHosts\n- a\n"],
)
def test_a_new_entry_moves_no_other(text):
    before = MemoryDocument.of(text.encode())
    after = before.added("Facts", "- New")
    expected = {(entry.text, entry.place) for entry in before.entries} | {("- New", "Facts")}
    assert {(entry.text, entry.place) for entry in after.entries} == expected


@pytest.mark.parametrize(
    ("template", "filled"),
    [
        ("ls $HOME{{request}}", "ls $HOME'a,b'"),
        ("ls {x,{{request}}}", "ls {x,'a,b'}"),
        ("ls {'} '{{request}},}", "ls {'} ''a,b',}"),
        ("ls $HOME/{{request}}", "ls $HOME/a,b"),
        ("ls \\\\\n'' {{request}}", "ls \\\\\n'' a,b"),
    ],
)
def test_a_plain_value_does_not_join_a_variable_or_a_list(template, filled):
    run = SimpleNamespace(exact=lambda _: None, values={"request": "a,b"})
    assert filling.arguments(run, "shell", {"command": template}) == {"command": filled}


def test_a_dotted_capital_does_not_split_its_word():
    assert terms.phrases("İstanbul")[0] == f'"{terms.indexed("İstanbul")}"' == '"istanbul"'


def test_a_reused_anchor_prints_no_line_of_the_settings():
    text = "language: &a en\ntimezone: &a UTC\n"
    code = f"from bot.home.settings_view import of_config; print(of_config({text!r}))"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == (f"{text}\n", "")


def test_a_name_that_is_not_utf8_is_not_taken_for_another_in_a_commit(tmp_path):
    top, scratch = tmp_path / "top", tmp_path / "scratch"
    top.mkdir()
    scratch.mkdir()
    assert asyncio.run(versions.proposed(top, scratch, ["\udcff"], ["\ufffd"])) == ["\ufffd"]


def test_a_model_cache_under_a_mistyped_tilde_holds_no_model(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", "~typo/hub")
    assert embedding_files.find("some/model", tmp_path) is None


def test_braces_may_not_copy_a_long_word_many_times(tmp_path):
    assert len(Expander().words(["{a,b}" * 9], tmp_path)) == 512
    with pytest.raises(Miss):
        Expander().words(["{a,b}" * 9 + "x" * 30_000], tmp_path)


@pytest.mark.parametrize(("power", "is_fault"), [(1, False), (2, True)])
def test_the_fuzzer_tells_quadratic_time_from_a_slower_linear_way(monkeypatch, power, is_fault):
    def seconds(parse, text, errors, shown):
        return 0.005 if len(text) < harness.LONG else 0.3 * (len(text) / harness.LONG) ** power

    monkeypatch.setattr(harness, "_seconds", seconds)
    with pytest.raises(AssertionError) if is_fault else contextlib.nullcontext():
        harness._check_growth(random.Random(0), str, "a b", ())
