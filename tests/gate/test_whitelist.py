"""The owner's side of the whitelist: rules, denials, grants, proposals and what a card says."""

import time
from functools import cache
from pathlib import Path

import pytest

from benchmarks.fuzz_shell import shipped
from bot.gate.paths import Bounds
from bot.gate.verdict import Decision
from bot.gate.whitelist import (
    PastDecision,
    add_rule,
    check_examples,
    deletions,
    granted,
    judge,
    offers,
    propose,
    propose_tool,
    suggest,
)
from bot.home.schema import Document, HomeError
from bot.home.whitelist import Whitelist

ROOT = Path(__file__).parents[2]
rules = cache(shipped)


def load(text: str) -> Whitelist:
    return Document("whitelist.yaml", text).read(Whitelist)


@pytest.fixture
def bounds(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Bounds:
    monkeypatch.setenv("HOME", str(tmp_path))
    home = tmp_path / ".retinue"
    for name in ("config.yaml", ".env", "workspaces/ops/a.txt", "workspaces/ops/build/b.o"):
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text("12345")
    return Bounds(home / "workspaces/ops", home, "ops")


def test_an_empty_file_allows_nothing(bounds: Bounds) -> None:
    for line in ("ls", "cd build"):
        [ruling] = judge(line, load(""), bounds).rulings
        assert ruling.grantable and str(ruling.reason).startswith("not on the whitelist: ")


def test_tools_and_domains_are_per_persona_and_denials_win() -> None:
    whitelist = load("""
        tools: mcp__notes__*
        domains: [example.com, "*.example.org"]
        personas:
          blog:
          ops: {domains: example.net, deny: {tools: mcp__notes__drop, domains: a.example.org}}
    """)
    assert whitelist.tool_rule("blog", "mcp__notes__drop") == "allow"
    assert whitelist.tool_rule("ops", "mcp__notes__drop") == "deny"
    assert whitelist.tool_rule("ops", "shell") is None
    hosts = ["EXAMPLE.com.", "example.net", "b.example.org", "a.example.org", "x.example.com"]
    assert [whitelist.allows_domain("ops", host) for host in hosts] == [1, 1, 1, 0, 0]
    assert not whitelist.allows_domain("blog", "example.net")


def test_a_rule_that_breaks_its_examples_is_located() -> None:
    whitelist = load("commands: [{command: wc, operands: TEXT FIEL, pass: wc -l, ask: wc a}]")
    assert [location for location, _ in check_examples(whitelist)] == [
        ("commands", 0),
        ("commands", 0, "pass", 0),
        ("commands", 0, "ask", 0),
    ]


def test_a_malformed_flag_names_its_line() -> None:
    with pytest.raises(HomeError, match=r"whitelist.yaml:3: .*all is not a flag"):
        load("commands:\n- command: ls\n  flags: all\n  pass: ls\n  ask: rm")


def test_the_documented_examples_load() -> None:
    blocks = (ROOT / "docs/whitelist.md").read_text().split("```yaml\n")[1:]
    assert blocks and not any(check_examples(load(block.split("```")[0])) for block in blocks)


@pytest.mark.parametrize(
    "line",
    ["git push", "ls; git -C a push -f", "sudo /bin/rm a", "bash -c 'git push'", "echo $(rm a)"],
)
def test_a_denial_holds_however_the_command_is_wrapped(line: str, bounds: Bounds) -> None:
    whitelist = load("personas: {ops: {deny: {commands: [git push, rm]}}}")
    assert judge(line, whitelist, bounds).rulings[0].decision is Decision.DENY
    assert granted(line, ["git", "sudo", "bash"], whitelist, bounds) is None
    assert judge("git commit -m 'rm; git push'", whitelist, bounds).rulings[0].grantable


@pytest.mark.parametrize(
    "line",
    [
        "cp a.txt ../../config.yaml",
        "echo x >> ~/.retinue/whitelist.yaml",
        "tee $HOME/.retinue/hooks/pre_tool/x",
        "cat > ../../personas/ops.md <<E\nx\nE",
        "cd ../.. && touch $(date)x new",
        "pytest --junitxml=.git/hooks/pre-commit",
        "sort -o.git/config a.txt",
        "cp a.txt ~/.ret*/conf*",
        "bash -c 'echo x > .git/config'",
        "python -c \"open('.git/config', 'w')\"",
        "pytest ~/elsewhere",
        "cp .env copy",
    ],
)
def test_no_grant_covers_a_protected_path(line: str, bounds: Bounds) -> None:
    ruling = judge(line, rules(), bounds).rulings[0]
    assert ruling.decision is Decision.ASK and not ruling.grantable
    assert granted(line, [line.split()[0]], rules(), bounds) is None
    assert offers(line, rules(), bounds) is None and propose(line, rules(), bounds) is None


@pytest.mark.parametrize("line", ["cat ../../.env", "cp ~/.retinue/.env $X", "wc < ../../state.db"])
def test_the_homes_secrets_are_denied(line: str, bounds: Bounds) -> None:
    assert judge(line, rules(), bounds).rulings[0].decision is Decision.DENY


@pytest.mark.parametrize(
    ("line", "prefixes"),
    [
        ("pytest -x tests/test_delete.py 2>&1 | tail", ["pytest"]),
        ("cd build && npm test && npm run lint -- --fix", ["npm test", "npm run lint"]),
        ("CI=1 uv run python -m pytest -q", ["CI=1 uv run python -m pytest"]),
        ("git add -A && git commit -m 'remove the cache'", ["git add", "git commit"]),
        ("python tools/check.py -v", ["python tools/check.py"]),
    ],
)
def test_an_offer_covers_its_own_line(line: str, prefixes: list[str], bounds: Bounds) -> None:
    assert offers(line, rules(), bounds) == prefixes
    assert granted(line, prefixes, rules(), bounds)
    assert granted(line, prefixes[1:], rules(), bounds) is None


@pytest.mark.parametrize(
    "line",
    [
        *("bash", "python3 -c 1", "node", "uv run bash", "env pytest", "sed -i p a.txt", "rm a"),
        *("git push", "git reset --hard", "git branch -D a", "npm publish", "npm run deploy:prod"),
        *("make test clean", "./release.sh", "find . -delete", "curl example.com", "pytest $X"),
        *("pytest > out", "pytest; git push", "npx rimraf build", "git -c a=b commit"),
    ],
)
def test_nothing_is_offered_for_shells_pushes_deletes_or_the_unclear(
    line: str, bounds: Bounds
) -> None:
    assert offers(line, rules(), bounds) is None


@pytest.mark.parametrize(
    "line", ["pytest; rm a", "pytest-x", "A=1 pytest", "make deploy", "make && ls *.o", "pytest &"]
)
def test_a_grant_goes_no_further_than_it_says(line: str, bounds: Bounds) -> None:
    assert granted(line, ["pytest", "make", "", "'"], rules(), bounds) is None


def test_always_allow_adds_exactly_that_command_for_that_persona(bounds: Bounds) -> None:
    before = (ROOT / "whitelist.yaml").read_text()
    line = "git commit -m 'a: \"b\" #1' && ls"
    proposal = propose(line, rules(), bounds)
    assert proposal
    after = add_rule(before, "ops", proposal.yaml)
    remaining = iter(after.splitlines())
    assert all(row in remaining for row in before.splitlines())
    assert add_rule(after, "ops", proposal.yaml) == after
    whitelist = load(after)
    assert check_examples(whitelist) == []
    judgement = judge(line, whitelist, bounds)
    assert judgement.script and not judgement.read_only
    assert judge("git commit -m other", whitelist, bounds).script is None
    assert judge(line, whitelist, Bounds(bounds.workspace, bounds.home, "blog")).script is None


@pytest.mark.parametrize("line", ["ls", "rm *.txt", "cat a.txt | sh", "make > out", "A=1 make"])
def test_no_rule_is_proposed_that_would_be_wide_or_useless(line: str, bounds: Bounds) -> None:
    assert propose(line, rules(), bounds) is None


@pytest.mark.parametrize(
    "text",
    [
        "",
        "# mine\npersonas: {}\n",
        "personas:\r\n    blog:\r\n        tools: [b]\r\n",
        "personas:\n  ops: # mine\n    tools: [a] # mine\n",
        "personas:\n  ops:\n    tools:\n    # mine\n    - a\n    domains: a.org\ntools: c",
    ],
)
def test_a_rule_fits_into_any_layout(text: str) -> None:
    after = add_rule(text, "ops", propose_tool("mcp__x__find").yaml)
    assert load(after).tool_rule("ops", "mcp__x__find") == "allow"
    assert load(after).tool_rule("ops", "a") == load(text).tool_rule("ops", "a")
    assert after.count("# mine") == text.count("# mine")


def test_a_layout_that_cannot_be_added_to_is_refused() -> None:
    with pytest.raises(HomeError, match="cannot be added to"):
        add_rule("personas: {blog: {tools: a}}", "ops", propose_tool("b").yaml)


def test_suggestions_count_saved_cards_and_pass_nothing_denied(bounds: Bounds) -> None:
    history = [
        *[PastDecision("ops", "make test", True)] * 2,
        PastDecision("ops", "make  test | tail", True),
        PastDecision("ops", "make lint", True),
        PastDecision("ops", "cd build && make lint", False),
        PastDecision("gone", "make", True),
    ]
    [found] = suggest(history, rules(), {"ops": bounds}.get)
    assert (found.persona, found.saved) == ("ops", 3) and "make test" in found.yaml


def test_a_card_says_what_a_delete_would_hit(bounds: Bounds) -> None:
    (bounds.workspace / "link").symlink_to("build")
    line = "rm -rf *.txt build link gone; find . -delete"
    assert list(map(str, deletions(line, bounds))) == [
        "Deletes a.txt (5 B)",
        "Deletes the folder build (files: 1; 5 B)",
        "Deletes the link link, not what it points to",
        "gone does not exist now",
        "What `find . -delete` deletes is only known when it runs",
    ]
    assert "only known" in str(deletions("rm -rf $DIR", bounds)[0])
    assert deletions("echo rm", bounds) == []


@pytest.mark.parametrize(
    "line",
    [
        "echo " + "{a,b}" * 40,
        "ls " + "*/../" * 1500,
        "echo " + "[" * 9000,
        "$(" * 4000,
        "ls;" * 3000,
        "cd a;" * 1900,
        "cd a;" * 19000,
        "sed '" + "s/[a]" * 1900 + "'",
        "cat " + "a/" * 4900,
        "rm " + " ".join(f"a/{n}" for n in range(12000)),
        "rm " + "'" * 99_000,
    ],
    ids=range(11),
)
def test_a_pathological_line_is_answered_quickly(line: str, bounds: Bounds) -> None:
    whitelist, start = rules(), time.process_time()
    assert judge(line, whitelist, bounds).rulings
    deletions(line, bounds)
    assert time.process_time() - start < 2


def test_a_line_past_the_size_limit_is_refused(bounds: Bounds) -> None:
    [ruling] = judge("echo " + "x" * 10_000_000, rules(), bounds).rulings
    assert ruling.decision is Decision.DENY and "100,000 bytes" in str(ruling.reason)
