"""Each file that owners write, however it was saved, means the same or names the cause."""

import re
import unicodedata

import pytest

from bot.agent.checks import leaks
from bot.home.condition_parser import ConditionScope, parse
from bot.home.loader import Loader
from bot.home.schema import HomeError
from bot.home.secrets import Redactor
from bot.memory import HistoryError
from bot.memory.document import MemoryDocument
from bot.memory.importing import imported

CONFIG, PERSONA, WHITELIST = "config.yaml", "personas/ops.md", "whitelist.yaml"
CHECKS, PIPELINE, SKILL = "checks.yaml", "pipelines/p.yaml", "skills/s/SKILL.md"
FILES = {
    CONFIG: """\
owners: [1]
digest:
  at: 12:30
board:
  stall_hours: 6
mcpServers:
  cafe:
    command: run
    args: [café, 007, no, 1.10]
""",
    PERSONA: """\
---
role: Café keeper
sandbox: read-only
grants:
  edits: no
schedules:
  - name: on
    when: 30 8 * * mon-fri
    remind: 12:30
---
Be brief.
""",
    WHITELIST: "# Café\npersonas:\n  ops:\n    deny:\n      commands: [git push --force]\n",
    CHECKS: "private:\n  - Café\n  - 007\n",
    PIPELINE: "stages:\n  - name: a\n    role: Café judge\n    output:\n      ok: yes | no\n",
    SKILL: "---\nname: s\ndescription: Café: lights first\n---\nGo.\n",
    ".env": '# Keys\nA_KEY=abc123\nB="café au lait"\n',
}
YAML = [CONFIG, WHITELIST, CHECKS, PIPELINE]
MEMORY = "Notes\n===\n\n## Facts\n- 2026-01-05 The café opens.\n- Staging:\n  - Port 80\n"

SAME = {
    "bom": lambda text: f"\ufeff{text}",
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "mixed-line-ends": lambda text: text.replace("\n", "\r\n", 2),
    "no-final-newline": lambda text: text.rstrip("\n"),
    "blank-lines-around": lambda text: f"\n\n{text}\n \n",
    "bom-and-blank-line": lambda text: f"\ufeff\n{text}",
    "trailing-spaces": lambda text: text.replace("\n", " \n"),
}
REFUSED = {
    "utf-16": (FILES, lambda text: text.encode("utf-16"), "save it as UTF-8"),
    "utf-16-le": (FILES, lambda text: text.encode("utf-16-le"), "save it as UTF-8"),
    "windows-1252": (FILES, lambda text: text.encode("cp1252"), "save it as UTF-8"),
    "rich-text": (FILES, lambda text: f"{{\\rtf1\\ansi\n{text}}}", "save it as plain text"),
    "fenced": ([*YAML, PERSONA, SKILL], lambda text: f"```md\n{text}```\n", "remove the ```"),
    "tabs": ([*YAML, PERSONA], lambda text: text.replace("\n  ", "\n\t"), "has a tab"),
    "no-break-space": ([*YAML, PERSONA], lambda text: text.replace("\n  ", "\n\xa0 "), "no-break"),
    "pasted-twice": (YAML, lambda text: text * 2, "appears twice"),
    "conflict": (YAML, lambda text: f"{text}<<<<<<< HEAD\n=======\n>>>>>>> x\n", "conflict"),
    "curly-quotes": ([CONFIG, CHECKS], lambda text: text.replace("007", "“007”"), "curly quotes"),
    "long-dash": ([WHITELIST], lambda text: text.replace("--", "—"), "plain hyphens"),
    "json-comment": ([CONFIG], lambda text: '// mine\n{"mcpServers": {}}', "starts with #"),
}


def nfd(text):
    return unicodedata.normalize("NFD", text)


@pytest.fixture
def load(tmp_path):
    def load(files):
        for name, data in ({CONFIG: "owners: 1", PERSONA: "Creed"} | files).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(data if isinstance(data, bytes) else data.encode())
        if (home := Loader(tmp_path, environ={}).now).faults:
            raise HomeError(*home.faults)
        return home

    return load


def meaning(home):
    personas = {name: (p.profile, p.creed) for name, p in home.personas.items()}
    parts = home.settings, home.whitelist, home.wording, home.pipelines, home.skills, home.secrets
    return personas, *parts


def entries(document):
    return [(entry.text, entry.place, entry.section, entry.date) for entry in document.entries]


def test_words_that_yaml_would_convert_stay_as_they_were_typed(load):
    home = load(FILES)
    schedule = home.personas["ops"].profile.schedules[0]
    assert (schedule.name, schedule.remind) == ("on", "12:30")
    assert home.settings.mcp_servers["cafe"].args == ("café", "007", "no", "1.10")
    assert f"{home.settings.digest.at:%H:%M}" == "12:30"


@pytest.mark.parametrize("way", SAME)
def test_a_home_means_the_same_however_it_was_saved(load, way):
    clean = meaning(load(FILES))
    assert meaning(load({name: SAME[way](text) for name, text in FILES.items()})) == clean


@pytest.mark.parametrize("way", SAME)
def test_a_memory_means_the_same_however_it_was_saved(way):
    clean, saved = (MemoryDocument.of(text.encode()) for text in (MEMORY, SAME[way](MEMORY)))
    assert entries(saved) == entries(clean)
    assert imported(clean, saved, "Again", Redactor())[1] == (0, 3, [])


@pytest.mark.parametrize("way", REFUSED)
def test_a_file_that_cannot_be_read_names_the_cause(load, tmp_path, way):
    files, saved, cause = REFUSED[way]
    for file in files:
        with pytest.raises(HomeError, match=rf"{re.escape(file)}:\d+: .*{cause}"):
            load({file: saved(FILES[file])})
        (tmp_path / file).unlink()


def test_what_editors_leave_beside_a_file_is_ignored(load):
    clean, droppings = meaning(load(FILES)), {}
    for file in FILES:
        folder, slash, name = file.rpartition("/")
        for form in ("{}~", ".{}.swp", "._{}", "#{}#", ".#{}", "~${}", "{}.bak", ".DS_Store"):
            droppings[folder + slash + form.format(name)] = b"\0\5\26\7"
    assert meaning(load(FILES | droppings)) == clean


def test_a_denial_holds_for_a_persona_whose_file_name_is_decomposed(load):
    rules = FILES[WHITELIST].replace("ops", "zoé")
    home = load({nfd("personas/zoé.md"): "Creed", WHITELIST: rules})
    assert home.whitelist.sections(nfd("zoé"))[-1].deny.commands == ("git push --force",)


SPELLINGS = [
    (nfd("Café"), "Café"),
    ("Café", nfd("Café")),
    ("O’Brien", "O'Brien"),
    ("O’Brien", "O’Brien"),
    ("Проект Éole", "проект éole"),
]


@pytest.mark.parametrize(("typed", "said"), SPELLINGS)
def test_words_match_however_their_accents_and_apostrophes_are_encoded(load, typed, said):
    home = load({CHECKS: f"private: [{typed}]"})
    assert [finding.key for finding in leaks.found(home, f"Ask {said}.")] == ["check.private"]
    condition = parse(f"request has {typed}", ConditionScope({"request": "text"}))
    assert condition.holds({"request": f"Ask {said}."})


def test_pasted_json_may_escape_an_emoji(load):
    home = load({CONFIG: r'{"mcpServers": {"a": {"command": "run", "args": ["\ud83d\ude00"]}}}'})
    assert home.settings.mcp_servers["a"].args == ("😀",)


def test_a_memory_that_a_chatbot_fenced_is_imported_entry_by_entry():
    fenced = MemoryDocument.of(f"```markdown\n{MEMORY}```\n".encode())
    assert imported(MemoryDocument.of(MEMORY.encode()), fenced, "Again", Redactor())[1] == (
        0,
        3,
        [],
    )


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
def test_an_import_or_attachment_that_is_not_utf8_names_the_cause(team, ops, encoding):
    data = ("- Café" if encoding == "cp1252" else "- Plain").encode(encoding)
    ops.document("notes.txt", data)
    ops.expect("UTF-8")
    (file := team.home.parent / "notes.md").write_bytes(data)
    with pytest.raises(HistoryError, match="save it as UTF-8"):
        team.run(lambda app: app.rt.memory.import_file("ops", file, "2026-01-05"))
