"""Files as a phone or a hurried owner types them give the right value, or name the cause."""

import json

import pytest

from bot.agent.checks import findings, reading
from bot.cli.check import check
from bot.cli.common import Refusal
from bot.home.checks import Checks
from bot.home.loader import Loader
from bot.home.schema import HomeError
from bot.memory.document import MemoryDocument
from bot.memory.view import bounded

CONFIG, OPS, WHITELIST = "config.yaml", "personas/ops.md", "whitelist.yaml"


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.setenv("RETINUE_HOME", str(tmp_path))

    def read(file, text):
        for name, data in {CONFIG: "owners: 1", OPS: "Creed", file: text}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(data if isinstance(data, bytes) else data.encode())
        if (home := Loader(tmp_path, environ={}).now).faults:
            raise HomeError(*home.faults)
        return home

    return read


@pytest.mark.parametrize(
    ("typed", "key", "meant"),
    [
        ("role: “Hi” is its word for “go”", "role", "“Hi” is its word for “go”"),
        ("role: '“Hi”'", "role", "“Hi”"),
        ("role: 'On #ops' #note", "role", "On #ops"),
        ("role: C# help # note", "role", "C# help"),
        ("role: 你好，世界", "role", "你好，世界"),
        ("role: \u3000Night\xa0desk\u200b", "role", "Night desk"),
        ("aliases: 'Smith, J'", "aliases", ("Smith, J",)),
        ("aliases:\n  - Smith, J", "aliases", ("Smith, J",)),
        ("aliases: [a,\xa0b]", "aliases", ("a", "b")),
        ("sandbox: No", "sandbox", "off"),
        ("sandbox: Read-only", "sandbox", "read-only"),
    ],
)
def test_a_value_means_what_it_looks_like(read, typed, key, meant):
    profile = read(OPS, f"---\xa0\n{typed}\n---\u3000\nCreed").personas["ops"].profile
    assert getattr(profile, key) == meant


@pytest.mark.parametrize(("typed", "meant"), [("Yes", True), ("ON", True), ("No", False)])
def test_a_switch_takes_any_usual_word(read, typed, meant):
    assert read(CONFIG, f"web:\n  enabled: {typed}").settings.web.enabled is meant


def test_env_takes_export_quotes_comments_and_the_last_of_two(read):
    text = "export A=\"a #b\"\nB = 'b' # note\nC=old\nC=c#d\xa0\nD=\n"
    assert read(".env", text).secrets == {"A": "a #b", "B": "b", "C": "c#d"}


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        (CONFIG, "owners: 1\nsecretary: “ops”", "2: secretary: has curly quotes"),
        (CONFIG, 'owners: 1\nsecretary: "ops”', "2: .*curly quote"),
        (CONFIG, "owners: 1\ntimezone：UTC\nlanguage: en", "2: .*full-width"),
        (CONFIG, "timezone：UTC\nlanguage: en", "1: .*full-width"),
        (CONFIG, "budget:\n  daily：5", "full-width"),
        (CONFIG, "owners: 1\ntimezone:UTC", "2: .*space after the colon"),
        (CONFIG, "owners: 1\ntimezone:\xa0UTC", "2: .*no-break"),
        (CONFIG, "budget:\n\u3000daily: 5", "2: .*full-width or invisible space"),
        (CONFIG, "budget:\n\tdaily: 5", "2: .*a tab"),
        (CONFIG, "budget:\n  daily:\xa05", "2: .*no-break"),
        (CONFIG, "secretary:\xa0ops\n\nlanguage: en", "1: .*no-break"),
        (CONFIG, "board:\n  labels:\n    blog:", "3: .*is blank"),
        (CONFIG, "budget:\n  daily: 12,5", "such as 12.5"),
        (CONFIG, "```yaml\nowners: 1\n```", "1: .*remove the ```"),
        (CONFIG, "owners: 1\nsecretary: \x1b[1mops", "2: .*control character"),
        (CONFIG, "owners: 1, 2", r"write \[a, b\]"),
        (CONFIG, "owners: [1,001]", "not a numeric Telegram user id"),
        (CONFIG, "web: {port: 1}\nweb: {port: 2}", "2: web: .*twice"),
        (CONFIG, "voice: {local: base, language: Chinese}", "such as en or zh"),
        (CONFIG, "owners: 1".encode("utf-16-le"), "UTF-16.*save it as UTF-8"),
        (CONFIG, "secretary: 秘書".encode("big5"), "save it as UTF-8"),
        (CONFIG, "a: &a " + "[" * 15 + "]" * 15 + "\nb: " + "[" * 9 + "*a" + "]" * 9, "20 levels"),
        (CONFIG, f"a: &a {'x' * 10_000}\nb: [{'*a, ' * 100}]", "10,000 values"),
        (CONFIG, "#\n" * 20_001, "20,000 lines"),
        (OPS, "---\nrole: Answers in #support\n---", "2: role: a # would cut"),
        (OPS, "---\ntitle: #1\n---", "a # would cut"),
        (OPS, "---\naliases: [甲，乙]\n---", "plain commas"),
        (OPS, "—\nSandbox: read-only\n—\nCreed", "2: .*three hyphens"),
        (OPS, "# Ops\n\n---\nsandbox: read-only\n---\nCreed", "4: .*at the top"),
        (OPS, "---\nrole: a\n---\n---\nsandbox: read-only\n---", "5: .*once"),
        ("personas/ops.MD", "Creed", "same name"),
        (WHITELIST, "deny:\n  commands: git push, sudo", "several items"),
        (WHITELIST, "deny:\n  commands:\n    -sudo\n    -rm", "several items"),
        (WHITELIST, "deny:\n  domains: https://bad.example/", "one host"),
        (WHITELIST, "deny:\n  tools: shell write", "one tool"),
        (WHITELIST, "kinds: {A: '" + "(" * 2000 + ")" * 2000 + "'}", "not a valid pattern"),
        ("whitelist.yml", "deny: {tools: shell}", "rename it to whitelist.yaml"),
        ("checks.yaml.txt", "private: a", "rename it to checks.yaml"),
        ("checks.yaml", "private: 王小明、陳大文", "several items"),
        ("checks.yaml", "private: [“Falcon”]", "curly quotes"),
        (".env", "A=1\nB＝2", "2: .*plain ="),
        (".env", f"A=a{' ' * 60_000}b", "200 spaces"),
        (".env", "Ａ=1", "plain letters"),
        (".env", "A=key\u200b", "invisible"),
        (".env", "A=”key”", "curly quotes"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_slip_is_named(read, file, text, message):
    with pytest.raises(HomeError, match=message):
        read(file, text)


@pytest.mark.parametrize(
    ("file", "text", "warning"),
    [
        ("personas/blog.md.txt", "Creed", "rename it to personas/blog.md"),
        ("pipelines/a.yaml.txt", "", "rename it to pipelines/a.yaml"),
        ("skills/a.md", "", "rename it to skills/a/SKILL.md"),
        ("skills/a/SKILL.txt", "", "rename it to skills/a/SKILL.md"),
        ("memory/ops.txt", "", "rename it to memory/ops.md"),
        ("memory/ops.md", "- Fact".encode("utf-16"), "save it as UTF-8"),
        (".env.txt", "A=1", "secrets belong in .env"),
        (WHITELIST, "personas: {opps: {deny: {tools: shell}}}", "rules for opps"),
        (CONFIG, "secretary: opps", "nobody is called opps"),
    ],
)
def test_check_warns_of_what_has_no_effect(read, capsys, file, text, warning):
    read(file, text)
    check()
    assert warning in capsys.readouterr().err


def test_settings_under_another_name_are_pointed_out(read, tmp_path):
    read("config.yml", "owners: 1")
    (tmp_path / CONFIG).unlink()
    with pytest.raises(Refusal, match=r"rename it to config\.yaml"):
        check()


@pytest.mark.parametrize(
    ("file", "text"),
    [
        (".env", "A_KEY={}"),
        ("checks.yaml", "private: {}"),
        ("memory/ops.md", "- {}"),
        ("skills/a/SKILL.md", "---\ndescription: a\n---\n{}"),
    ],
)
def test_check_shows_a_change_without_the_words(read, capsys, file, text):
    digests = []
    for word in ("falcon-1", "falcon-2"):
        read(file, text.format(word))
        check(json=True)
        shown = capsys.readouterr().out
        assert word not in shown
        digests.append(json.loads(shown)["digests"])
    assert digests[0] != digests[1]


@pytest.mark.parametrize(
    "typed", ["## Facts\r- a\r  b", "##Facts\n- a\n  b", "##\u3000Facts\n-\xa0a\n\xa0\xa0b"]
)
def test_a_memory_keeps_its_shape(typed):
    [entry] = MemoryDocument.of(typed.encode()).entries
    assert (entry.section, entry.text.replace("\xa0", " ")) == ("Facts", "- a\n  b")


def test_a_persona_is_told_that_its_memory_is_not_utf8():
    assert "save it as UTF-8" in bounded(MemoryDocument.of("- 秘書".encode("big5")), 500).text


def test_checks_refuse_what_is_too_long_to_read(read, monkeypatch):
    home = read(CONFIG, "owners: 1")
    [long] = findings(home, Checks(claims=True), "a" * 200_001, [], [])
    monkeypatch.setattr(reading, "SECONDS", 0)
    [slow] = findings(home, Checks(figures=True), "It is 45%.", [], ["45"])
    assert (long.values["limit"], slow.key) == (200_000, "check.sources")


def test_a_slow_kind_is_a_located_fault(read):
    rule = f"{{command: echo, operands: A, pass: echo {'a' * 80}x, ask: echo b}}"
    read(WHITELIST, f"kinds: {{A: '(a|aa)+'}}\ncommands: [{rule}]")
    with pytest.raises(HomeError, match=r"pattern A in whitelist\.yaml ran out of time"):
        check()
