import os

from bot.home import typo_hints


def test_files_that_are_passed_over_are_named_and_others_are_not(tmp_path):
    passed_over = {
        "personas/ann.txt",
        "personas/bob",
        "personas/cy.yaml",
        "pipelines/post.json",
        "hooks/guard.py",
        "hooks/pre-tool/guard.py",
        "hooks/pre_tool/guard.sh",
    }
    fine = {
        "personas/ops.md",
        "personas/README",
        "personas/old.md.bak",
        "personas/retired/dan.md",
        "hooks/pre_tool/guard.py",
        "hooks/pre_tool/words.txt",
        "hooks/pre_tool/old.py.off",
    }
    for name in passed_over | fine:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    assert dict(typo_hints.ignored_files(tmp_path)).keys() == passed_over


def test_the_owner_is_told_once_about_an_idle_hook_and_unusable_mail(team):
    ops = team.hire("ops")
    team.configure(notices={"urgent_per_day": 9})
    names = ["hooks/pre_tool/guard.sh", "mailbox/ops/job.txt", "mailbox/ops/inner/job.md"]
    for name in names:
        team.write(name, "text")
        os.utime(team.home / name, (0, 0))
    os.utime(team.home / "mailbox/ops/inner", (0, 0))
    team.start()
    expected = ["guard.sh is not run", "job.txt was not taken", "inner was not taken"]
    for text in expected:
        ops.expect(text)
    team.restart()
    team.tick()
    team.settle()
    assert [len(ops.containing(text)) for text in expected] == [1, 1, 1]
    assert all((team.home / name).exists() for name in names)
