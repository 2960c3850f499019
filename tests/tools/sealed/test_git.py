"""Everyday git works in a sandbox, and the real metadata never changes."""

import pytest

TAMPER = """
echo x > .git/hooks/pre-commit; echo x >> .git/config; echo x > .git/commondir; echo x > .git
mv .git moved; rm -rf .git; /usr/bin/git init -q; /usr/bin/git branch planted
"""


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(params=["checkout", "worktree", "submodule"])
def layout(request, machine):
    """The folder in which to work, with a committed app.txt, and its real metadata."""
    if request.param == "checkout":
        machine.put("app.txt", "old\n")
        machine.commit()
        return machine.project, machine.project / ".git"
    origin = machine.put("../origin/app.txt", "old\n").parent
    machine.commit(origin)
    if request.param == "worktree":
        machine.git(f"worktree add -q {machine.project}", origin)
        return machine.project, origin / ".git"
    machine.git("init -q")
    machine.git(f"submodule -q add {origin} vendor/lib")
    machine.commit()
    return machine.project / "vendor/lib", machine.project / ".git"


def test_everyday_git_works_and_nothing_changes_the_metadata(machine, layout):
    folder, metadata = layout
    before = contents(metadata)
    script = f"""
    set -e; cd {folder}
    echo new > app.txt; git status --short; git --no-pager diff --numstat; git log --format=%s
    git restore app.txt; cat app.txt
    rm app.txt; git checkout -q -- app.txt; cat app.txt
    echo new > app.txt; (cd /; git -C {folder} checkout -q app.txt); cat app.txt
    echo x > added; git add added; git diff --cached --name-only
    """
    expected = " M app.txt\n1\t1\tapp.txt\nfirst\nold\nold\nold\nadded\n"
    assert machine.output(script) == expected
    machine.run(f"cd {folder}; {TAMPER} cd {machine.project}; mv vendor away")
    assert contents(metadata) == before
    assert machine.git("status --short", folder) == "?? added\n"


def test_what_would_move_a_branch_is_refused_before_it_touches_a_file(machine):
    app = machine.put("app.txt", "old")
    machine.commit()
    machine.git("branch other")
    app.write_text("uncommitted")
    for line in ("commit -am x", "stash", "checkout -f other", "checkout -b new", "reset --hard"):
        done = machine.run(f"git {line}").finished
        assert done.status == 1
        assert "read-only in the sandbox" in done.output
    assert app.read_text() == "uncommitted"


def test_a_commit_made_outside_is_seen_at_once(machine):
    machine.put("app.txt")
    machine.commit()
    machine.put("new.txt")
    assert machine.output("git status --short") == "?? new.txt\n"
    machine.commit()
    assert machine.output("git status --short; git rev-list --count HEAD") == "2\n"


def test_hidden_files_are_no_change_and_a_remotes_password_is_masked(machine):
    machine.put("app.txt")
    machine.put("tests/site.key")
    machine.put("secrets/token")
    machine.commit()
    machine.git("remote add origin https://ann:private1@git.test/app")
    output = machine.output("git status --short; git restore .; git remote get-url origin")
    assert output == "https://ann:hidden@git.test/app\n"


def test_a_project_without_git_cannot_be_given_metadata(machine):
    machine.run(TAMPER)
    machine.run("true", chain=2)
    machine.wait(machine.sandboxes.end(2))
    machine.run(TAMPER)
    machine.wait(machine.sandboxes.end(1))
    assert list(machine.project.iterdir()) == []


def test_a_repository_that_a_test_suite_makes_works_in_full(machine):
    commit = "git -c user.name=Ann -c user.email=ann@example.org commit -qm made"
    script = (
        f"git init -qb main /tmp/r; cd /tmp/r; touch f; git add f; {commit}; git log --format=%s"
    )
    assert machine.output(script) == "made\n"
