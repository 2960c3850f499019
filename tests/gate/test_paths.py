"""Which files a persona may touch, wherever its workspace is."""

from pathlib import Path

import pytest

from bot.gate.paths import Bounds
from bot.gate.verdict import Decision, Ruling

FILES = [".env", "state.db", "state.db-wal", "memory/ops.md", "memory/blog.md", "memory/team.md"]


def outcome(ruling: Ruling) -> str:
    return "grantable" if ruling.grantable else ruling.decision.name.lower()


@pytest.fixture
def home(tmp_path: Path) -> Path:
    for name in FILES:
        (path := tmp_path / "home" / name).parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    (tmp_path / "home/workspaces/ops").mkdir(parents=True)
    return tmp_path / "home"


@pytest.mark.parametrize(
    ("path", "read", "write"),
    [
        ("src/new.py", "allow", "grantable"),
        (".env.example", "allow", "grantable"),
        (".gitignore", "allow", "grantable"),
        (".env.local", "ask", "ask"),
        ("deploy/Server.PEM", "ask", "ask"),
        (".ssh/config", "ask", "ask"),
        ("vendor/.git/config", "allow", "ask"),
        (".GIT", "allow", "ask"),
        ("../ops-other/a", "ask", "ask"),
        ("a\0b", "ask", "ask"),
        ("../../config.yaml", "ask", "ask"),
        ("../../skills/x/SKILL.md", "allow", "ask"),
        ("../../memory/ops.md", "allow", "deny"),
        ("../../memory/team.md", "allow", "deny"),
        ("../../memory/blog.md", "deny", "deny"),
        ("../../memory/not-yet.md", "deny", "deny"),
        ("../../.ENV", "deny", "deny"),
        ("../../state.db-journal", "deny", "deny"),
        ("../../.state/lock", "deny", "deny"),
        ("../../backups/a.tar", "deny", "deny"),
    ],
)
def test_the_default_workspace(home: Path, path: str, read: str, write: str) -> None:
    bounds = Bounds(home / "workspaces/ops", home, "ops")
    assert (outcome(bounds.read(Path(path))), outcome(bounds.write(Path(path)))) == (read, write)


def test_a_workspace_that_holds_the_home_does_not_open_it(home: Path) -> None:
    bounds = Bounds(home.parent, home, "ops")
    assert outcome(bounds.read(home / "state.db")) == "deny"
    assert outcome(bounds.write(home / "hooks/pre_tool/new")) == "ask"
    assert outcome(bounds.write(home / "workspaces/ops/a")) == "grantable"
    assert "remember" in str(bounds.write(home / "memory/ops.md").reason)
    assert str(bounds.write(Path("a")).reason).startswith("not on the whitelist: ")


def test_a_link_is_judged_by_where_it_leads(home: Path) -> None:
    bounds = Bounds(home / "workspaces/ops", home, "ops")
    (bounds.workspace / "notes").symlink_to(home / ".env")
    (bounds.workspace / "dangling").symlink_to(home / "hooks/new")
    assert outcome(bounds.read(Path("notes"))) == "deny"
    assert outcome(bounds.write(Path("dangling"))) == "ask"


def test_a_home_file_linked_from_elsewhere_stays_protected(home: Path) -> None:
    (home / ".env").rename(home.parent / "values")
    (home / ".env").symlink_to(home.parent / "values")
    (home / "whitelist.yaml").symlink_to(home.parent / "rules")
    bounds = Bounds(home.parent, home, "ops")
    assert bounds.read(Path("values")).decision is Decision.DENY
    assert outcome(bounds.write(Path("rules"))) == "ask"
    assert home.parent / "values" in bounds.hidden()


def test_a_sandbox_hides_what_is_denied(home: Path) -> None:
    hidden = Bounds(home / "workspaces/ops", home, "ops").hidden()
    assert {path.name for path in hidden} == {".env", "state.db", "state.db-wal", "blog.md"}


@pytest.mark.parametrize("link", ["pipelines/a.yaml", "skills/a", "hooks/pre_tool/a.py"])
def test_no_grant_covers_a_project_s_file_that_the_home_links_to(home: Path, link: str) -> None:
    (home / link).parent.mkdir(parents=True, exist_ok=True)
    (home / link).symlink_to(home.parent / "project/a")
    assert outcome(Bounds(home.parent / "project", home, "ops").write(Path("a"))) == "ask"


@pytest.mark.parametrize("link", [".env", "app/api/.env.local"])
def test_the_target_of_a_secret_link_is_secret_too(home: Path, link: str) -> None:
    project = home / "workspaces/ops"
    (project / "app/api").mkdir(parents=True)
    (project / link).symlink_to(project / "config/local")
    bounds = Bounds(project, home, "ops")
    assert outcome(bounds.read(Path("config/local"))) == "ask"
    assert outcome(bounds.write(Path("config/local"))) == "ask"
    assert outcome(bounds.read(Path("config/other"))) == "allow"


def test_no_grant_covers_git_metadata_under_another_name(home: Path) -> None:
    project = home / "workspaces/ops"
    (project / ".bare/objects").mkdir(parents=True)
    (project / ".bare/HEAD").touch()
    (project / ".git").write_text("gitdir: ./.bare\n")
    assert outcome(Bounds(project, home, "ops").write(Path(".bare/config"))) == "ask"
