"""Output checks, alone and at work in chat and delegation."""

from dataclasses import replace

import pytest

from bot.agent.checks import findings, reading
from bot.home.checks import Checks, parse_wording, shipped
from bot.home.loader import Loader, Validators
from bot.home.schema import HomeError
from bot.home.starter import furnish
from tests.agent.test_checks_accuracy import HOME, did, journal, ran
from tests.gate.steps import put, shell, started
from tests.support.replies import Reply, call

SLOW = "(a|aa)+$"


def found(text, calls=(), inputs=(), home=HOME, **checks):
    return findings(home, Checks(**checks), text, [*calls], [*inputs])


def doubt(text, calls):
    return [f.values["why"].key.removeprefix("check.") for f in found(text, calls, claims=True)]


def quoted(*arguments, **checks):
    return [finding.values["words"] for finding in found(*arguments, **checks)]


@pytest.mark.parametrize(
    ("steps", "why"),
    [
        *((steps, []) for steps in ("pass", "fail pass", "venv", "ci", "pass readme")),
        *((steps, ["never"]) for steps in ("", "echo", "grep", "install", "collect")),
        *((steps, ["failed"]) for steps in ("fail", "pass fail", "ortrue", "tail")),
        *((steps, ["unfinished"]) for steps in ("running", "timeout")),
        ("muted", ["hidden"]),
        ("pass edit", ["stale"]),
    ],
)
def test_the_latest_run_decides_whether_tests_pass(steps, why):
    for text in ("Tests pass.", "測試通過。", "测试通过。"):
        assert doubt(text, journal(steps)) == why


@pytest.mark.parametrize(
    ("command", "why"),
    [
        ("cd a && FOO=1 timeout 60 uv run pytest -q > out 2>&1  # all", []),
        ("bash -c 'cd a && pytest'", []),
        ("ssh box 'pytest'", []),
        ("set -o pipefail; pytest | tee out", []),
        ("set -e\npytest\necho ok", []),
        ("true && " * 3000 + "pytest", []),
        ("pytest || true", ["hidden"]),
        ("bash -c 'pytest' || true", ["hidden"]),
        ("true || pytest", ["hidden"]),
        ("! pytest", ["hidden"]),
        ("pytest &", ["hidden"]),
        ("if false; then pytest; fi", ["hidden"]),
        ("pytest && sed -i s/a/b/ app.py", ["stale"]),
        ("cat <<END\npytest\nEND", ["never"]),
        ("git commit -m 'x; pytest'", ["never"]),
        ("test -f a", ["never"]),
    ],
    ids=lambda value: str(value)[:30],
)
def test_an_exit_status_counts_only_for_the_command_that_gave_it(command, why):
    assert doubt("Tests pass.", [ran(command)]) == why


def test_a_tool_is_evidence_by_its_name_and_a_release_build_is_no_deployment():
    assert doubt("I deployed it.", [did("site__deploy", {})]) == []
    assert doubt("I deployed it.", [did("site__list_deployments", None)]) == ["never"]
    assert doubt("I deployed it.", [ran("cargo build --release")]) == ["never"]


def test_a_hedge_is_quoted_as_typed_and_an_admission_needs_its_reason():
    assert quoted("It should work. 請手動確認。", hedging=True) == ["should work", "請手動"]
    assert found("I haven't run it. It should work.", hedging=True)
    assert not found("I don’t know, because the logs are gone. Please verify.", hedging=True)
    assert not found('He wrote "it should work" and `should work`.', hedging=True)


@pytest.mark.parametrize(
    ("text", "source"),
    [
        *((text, "1200") for text in ("1,200", "1.2k", "１２００", "一千二百", "一千二", "1200.0")),
        *((text, "30,000") for text in ("3萬", "3 万", "三萬", "30K", "$30,000")),
        *((text, "0.457") for text in ("45.7%", "46 percent", "0.46", "百分之四十六")),
        *((text, "1,234,567") for text in ("1.2 million", "123萬", "about 1,000,000", "1.23M")),
        ("35000", "3萬5千"),
        ("3萬5", "35000"),
        ("1億2000萬", "120000000"),
        ("一百零五", "105"),
        ("1,200", "1203"),
        ("200", "100,200"),
        ("13. Three of 7 steps [14] in v2.15, see https://a.org/2024 千萬別忘，十分好", ""),
    ],
)
def test_a_figure_may_be_formatted_or_rounded(text, source):
    assert not found(text, inputs=[source], figures=True)
    assert not found(text, [ran("cat a", 0, source)], figures=True)


@pytest.mark.parametrize("text", ["1,300", "1.4k", "5%", "$9", "4萬", "五百", "2.5", "2020"])
def test_a_figure_in_no_source_is_quoted(text):
    assert quoted(f"共有 {text} here", inputs=["1200 3萬 in 2024"], figures=True) == [text]


@pytest.mark.parametrize(
    "leak",
    [
        *("/home/mei/blog", "~/notes/a.md", "C:\\Users\\mei", "bot/agent/turn.py", "/data/retinue"),
        *("localhost", "nas.local", "192.168.1.20", "db.prod.internal", "BLOG_TOKEN", "$HOME"),
        *("project  falcon", "王小明", "张伟"),
    ],
)
def test_a_leak_is_found_in_either_language(leak):
    private = parse_wording("checks.yaml", "private: [Project Falcon, 王小明, 張偉]")
    for text in (f"See {leak}.", f"請看{leak}的內容"):
        assert quoted(text, home=replace(HOME, wording=private), leaks=True) == [
            " ".join(leak.split())
        ]


def test_a_secret_is_found_and_never_repeated():
    home = replace(HOME, secrets={"DB_PASS": "correct-horse"})
    text = f"correct-horse ghp_{'a1' * 18} postgres://u:hunter2222@example.org"
    assert quoted(text, home=home, leaks=True) == ["[secret:DB_PASS]", "ghp_a1…", "hun…"]


def test_public_addresses_and_ordinary_slashes_are_no_leaks():
    text = "https://example.org/home/a/README_FIRST.md, /blog/post, and/or React/Next.js, $20, 1/2"
    assert not found(text, leaks=True)
    assert quoted("http://wiki/page http://10.0.0.5:80/a", leaks=True) == ["wiki", "10.0.0.5"]


def test_the_owner_s_phrases_patterns_and_limits():
    text = "Buy NOW,\nit's 很好用"
    assert not found(text, require="now, it’s", match="^buy", min_words=6, max_words=6)
    assert not found(text, forbid="(?-i:now)", max_chars=17, max_tokens=7)
    failing = found(
        text, require="sale", forbid="now", match=r"\d", min_words=7, max_words=5, max_chars=16,
        max_tokens=6,
    )  # fmt: skip
    assert len(failing) == 7 and '"NOW"' in str(failing[0])


def test_a_pattern_that_would_hang_becomes_a_finding(monkeypatch):
    monkeypatch.setattr(reading, "SECONDS", 0.05)
    text = "a" * 80 + "!"
    home = replace(HOME, wording=parse_wording("checks.yaml", f"hedges: '{SLOW}'"))
    for slow in (found(text, forbid=SLOW), found(text, home=home, hedging=True)):
        assert [(f.key, f.values["pattern"]) for f in slow] == [("check.slow", SLOW)]


@pytest.mark.parametrize("pattern", ["(open", "((a{999}){999}){999}"])
def test_a_bad_pattern_is_a_located_fault(pattern):
    with pytest.raises(HomeError, match=r"checks.yaml:3: hedges.1: "):
        parse_wording("checks.yaml", f"hedges:\n  - fine\n  - '{pattern}'")


def test_a_new_home_has_the_file_and_a_missing_or_broken_one_means_the_shipped(tmp_path):
    furnish(tmp_path, "UTC")
    file = tmp_path / "checks.yaml"
    assert file.exists() and Loader(tmp_path, environ={}).now.wording == shipped()
    file.write_text("hedges: '('")
    home = Loader(tmp_path, environ={}).now
    assert home.wording == shipped() and "checks.yaml" in [fault.file for fault in home.faults]
    file.unlink()
    assert Loader(tmp_path, environ={}).now.wording == shipped()


def test_a_higher_layer_can_refuse_a_pipeline(tmp_path):
    furnish(tmp_path, "UTC")
    (tmp_path / "pipelines").mkdir(exist_ok=True)
    (tmp_path / "pipelines/mine.yml").write_text("\nstages: [{name: a, role: writer}]")
    home = Loader(tmp_path, Validators(pipeline=lambda _: [(("stages",), "no")]), {}).now
    assert "mine" not in home.pipelines
    assert "pipelines/mine.yml:2: stages: no" in map(str, home.faults)


def with_tests(team, persona="ops"):
    put(team, "test.sh", "true", persona)
    return Reply(shell("sh test.sh"))


def test_a_false_claim_gets_a_receipt_though_nothing_changed(team):
    team.model.on("ops", "fix", "All tests pass.")
    ops = started(team)
    ops.say("fix it")
    assert '⚠ "All tests pass": no command' in ops.expect("Receipt").text
    assert len(team.model.asked("ops")) == 1


def test_an_earlier_turn_of_the_chat_is_evidence(team):
    team.model.on("ops", "fix", with_tests(team), "Tests pass.")
    team.model.on("ops", "sure", "Yes, the tests pass, and I pushed the fix.")
    ops = started(team, grants={"commands": ["sh"]})
    ops.say("fix it")
    assert "⚠" not in ops.expect("Receipt").text
    ops.say("are you sure?")
    flagged = ops.expect("⚠").text
    assert "pushed" in flagged and "tests pass" not in flagged


def test_an_edit_of_the_wording_takes_effect_at_once(team):
    team.model.on("ops", "go", "I sent the invoice.")
    ops = started(team)
    team.write("checks.yaml", "claims: {sent: {says: I sent, commands: mail}}")

    async def loaded(app):
        return "sent" in app.rt.home.wording.claims

    team.wait(lambda: team.run(loaded), "the reload")
    ops.say("go")
    ops.expect('⚠ "I sent"')


def delegated(team, *replies, **more):
    team.model.on("ops", "go", call("delegate", to="bob", task="mend", **more), "Asked.")
    team.model.on("ops", "is finished", "Mended: tests pass.")
    team.model.on("bob", "mend", *replies)
    team.hire("bob", shared=True, grants={"commands": ["sh"]})
    ops = started(team)
    ops.say("go")
    ops.expect("Mended")
    team.settle()
    return ops, team.model.expect("ops", "is finished").text


@pytest.mark.slow
def test_a_false_result_goes_back_and_the_delegate_s_run_is_evidence_in_chat(team):
    replies = "Tests pass.", with_tests(team, "bob"), "Now the tests pass."
    ops, result = delegated(team, *replies, criteria=["green"])
    assert "no command that would show this" in team.model.asked("bob")[1].text
    assert "Now the tests pass." in result and "output checks" not in result
    assert not ops.containing("⚠")


def test_a_result_that_keeps_failing_is_delivered_with_its_findings(team):
    ops, result = delegated(team, *["It should work."] * 4, criteria=["green"])
    assert len(team.model.asked("bob")) == 3
    assert "failed the output checks" in result and '"should work"' in result
    assert ops.containing("⚠")


def test_a_result_without_criteria_is_not_checked(team):
    _, result = delegated(team, "It should work.")
    assert len(team.model.asked("bob")) == 1 and "output checks" not in result
