from datetime import time

import pytest

from bot.app import load
from bot.home.schema import HomeError


@pytest.fixture
def read(team):
    team.hire("ops")

    def read(text, file="config.yaml"):
        (team.home / file).write_bytes(text if isinstance(text, bytes) else text.encode())
        home = load(team.home, {}).now
        if home.faults:
            raise HomeError(*home.faults)
        return home

    return read


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("09:00", time(9)),
        ("9:00", time(9)),
        ("18:30", time(18, 30)),
        ("'7:05'", time(7, 5)),
        ("6:30 pm", time(18, 30)),
        ("９：００", time(9)),
        ("off", None),
    ],
)
def test_a_time_means_what_was_typed(read, typed, meant):
    assert read(f"digest:\n  at: {typed}\n").settings.digest.at == meant


@pytest.mark.parametrize("typed", ["[1001]", "['1001']", "1001", '"1001"', "\n  - 1001"])
def test_an_id_may_be_quoted_or_bare(read, typed):
    assert read(f"owners: {typed}\n").settings.owners == (1001,)


def test_an_unquoted_off_is_the_word(read):
    home = read("---\nsandbox: off\nrole: no\n---\nCreed", "personas/ops.md")
    assert (home.personas["ops"].profile.sandbox, home.personas["ops"].profile.role) == (
        "off",
        "no",
    )


def test_a_bom_and_crlf_change_nothing_in_any_file(team, read):
    team.copy("skills")
    before = load(team.home, {}).now
    for path in [p for p in team.home.rglob("*") if p.is_file()]:
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    after = load(team.home, {}).now
    for part in ("settings", "secrets", "whitelist", "skills", "faults"):
        assert getattr(after, part) == getattr(before, part)
    assert after.personas["ops"].profile == before.personas["ops"].profile


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("config.yaml", "owners: [1]\ntimezon: UTC", "config.yaml:2: timezon: .*mean timezone"),
        ("config.yaml", "digest:\n  at: 25:00", r"config.yaml:2: digest.at: .*like 9:00"),
        ("config.yaml", "timezone: Taipei", "such as Asia/Taipei"),
        ("config.yaml", "owners: [1]\nowners: [2]", "config.yaml:2: .*twice"),
        ("config.yaml", "owners: ['@me']", "not a numeric Telegram user id"),
        ("config.yaml", "digest:\n\tat: 9:00", "indent with spaces"),
        ("config.yaml", "model: sonnet", "PROVIDER/MODEL"),
        ("config.yaml", "owners: [1]".encode("utf-16"), "save it as UTF-8"),
        ("config.yaml", "a: " + "[" * 500 + "]" * 500, "20 levels"),
        ("config.yaml", "# " + "x" * 1_000_000, "1,000,000 bytes"),
        (".env", "A=1\n\nsk-ant-pasted-alone\n", r"\.env:3: write each line as NAME=value"),
        ("personas/ops.md", "---\nrole: x\nCreed", "close them with a --- line"),
        ("personas/ops.md", "role: x\n\nCreed", "put a line of ---"),
        ("personas/ops.md", "---\nrole: x\ntools: [shel]\n---", "ops.md:3: .*did you mean shell"),
        ("personas/ops.md", "---\ntoken_env: NOPE\n---", "NOPE is not set"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_fault_names_its_place_and_remedy(read, file, text, message):
    with pytest.raises(HomeError, match=message):
        read(text, file)


def test_nested_aliases_are_refused_before_they_are_expanded(read):
    lines = [f"k{n}: &k{n} [{', '.join([f'*k{n - 1}'] * 9)}]" for n in range(1, 15)]
    with pytest.raises(HomeError, match="10,000 values"):
        read("\n".join(["k0: &k0 [x]", *lines]))


def test_two_personas_on_one_token_are_refused_by_name(team, read):
    with pytest.raises(HomeError, match="blog and ops have the same bot token"):
        read("---\ntoken_env: BOT0_TOKEN\n---\nCreed", "personas/blog.md")


def test_the_environment_overrides_only_what_the_home_names(team):
    team.hire("ops")
    secrets = load(team.home, {"ANTHROPIC_API_KEY": "sk-from-outside", "OTHER": "x"}).now.secrets
    assert secrets["ANTHROPIC_API_KEY"] == "sk-from-outside" and "OTHER" not in secrets
