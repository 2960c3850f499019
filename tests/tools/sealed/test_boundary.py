"""What a sealed command can reach, tried on files, sockets and servers that the tests set up."""

import contextlib
import os
import select
import shlex
import socket
import sys
import venv

import pytest

from bot.tools.sealed.survey import SandboxError

PYTHON = f"{os.path.realpath(sys.executable)} -IS"


def connect(family, address):
    code = f"import socket; socket.socket(socket.{family}).connect({address!r}); print('reached')"
    return f"{PYTHON} -c {shlex.quote(code)} 2>/dev/null"


def test_the_project_is_writable_and_the_owners_other_files_are_absent(machine):
    diary = machine.put("../diary.txt")
    (machine.project / "link").symlink_to(diary)
    output = machine.output("echo made > new; cat ../diary.txt link; echo x > ~/diary.txt; pwd")
    assert "private" not in output
    assert output.endswith(f"{machine.project}\n")
    assert (machine.project / "new").read_text() == "made\n"
    assert diary.read_text() == "private"


def test_read_only_work_cannot_write_the_project(machine):
    machine.confinement = "read-only"
    machine.put("notes", "text")
    assert machine.output("touch new 2>/dev/null; cat notes") == "text"
    assert not (machine.project / "new").exists()


def test_secret_files_are_hidden_kept_and_named(machine):
    names = [".env", "deploy/site.key", "secrets/token", "odd name's/.env.local", "real.cfg"]
    files = [machine.put(name) for name in names]
    (machine.project / ".env.test").symlink_to("real.cfg")
    machine.put(".env.example", "template")
    every = shlex.join(names)
    ran = machine.run(f"cat {every} .env.example; echo x | tee {every}; rm -rf {every}")
    assert "private" not in ran.finished.output
    assert "template" in ran.finished.output
    assert [file.read_text() for file in files] == ["private"] * len(files)
    assert "deploy/site.key" in ran.notes[0]


def test_one_task_cannot_uncover_a_secret_for_the_next(machine):
    machine.put("a/.env")
    machine.put("b/.env")
    machine.run("mv a node_modules; touch b/pyvenv.cfg; chmod 000 b")
    output = machine.output("chmod 700 b; cat */.env; echo tried", chain=2)
    (machine.project / "b").chmod(0o700)
    assert "tried" in output
    assert "private" not in output


def test_a_secret_that_the_owner_saves_during_the_task_is_hidden_too(machine):
    secret = machine.put("config/.env")
    machine.run("true")
    machine.put("draft").replace(secret)
    assert machine.output("cat config/.env") == ""
    machine.put(".env")
    assert machine.output("cat .env") == ""


def test_certificates_and_npm_settings_stay_readable_without_logins(machine):
    machine.put("ca.pem", "-----BEGIN CERTIFICATE-----\n")
    machine.put(".npmrc", "save-exact=true\n//registry.test/:_authToken=private\n")
    machine.put("node_modules/lib/test.key", "published\n")
    output = machine.output("cat ca.pem .npmrc node_modules/lib/test.key")
    assert output == "-----BEGIN CERTIFICATE-----\nsave-exact=true\npublished\n"


def test_a_home_that_holds_the_workspace_is_hidden(machine):
    (machine.home.root / "config.yaml").write_text("private")
    machine.project = machine.home.root / "workspaces/ops"
    machine.project.mkdir(parents=True)
    output = machine.output("cat ../../config.yaml; touch new ../../whitelist.yaml")
    assert "private" not in output
    assert (machine.project / "new").exists()
    assert not (machine.home.root / "whitelist.yaml").exists()


def test_a_home_inside_the_workspace_cannot_be_read_changed_or_moved(machine):
    machine.move_home(machine.project / "tools/home")
    rules = machine.put("tools/home/whitelist.yaml")
    output = machine.output(f"cat {rules}; echo x > {rules}; mv tools/home away; mv tools away")
    assert "private" not in output
    assert rules.read_text() == "private"


def test_what_the_home_links_to_in_the_project_is_protected(machine):
    rules = machine.put("dotfiles/whitelist.yaml", "rules")
    (machine.home.root / "whitelist.yaml").symlink_to(rules)
    (machine.home.root / ".env").symlink_to(machine.put("dotfiles/keys"))
    output = machine.output(f"cat dotfiles/keys; echo x > {rules}; mv dotfiles away")
    assert "private" not in output
    assert rules.read_text() == "rules"


def test_the_home_itself_cannot_be_sealed(machine):
    machine.project = machine.home.root
    with pytest.raises(SandboxError, match="part of Retinue's home"):
        machine.run("true")


def test_no_socket_or_server_outside_answers(machine):
    with contextlib.ExitStack() as stack:
        servers = [stack.enter_context(socket.create_server(("127.0.0.1", 0)))]
        lines = [connect("AF_INET", servers[0].getsockname())]
        stack.enter_context(contextlib.chdir(machine.project))
        for address in ("inside.sock", "../beside.sock", f"\0retinue-test-{os.getpid()}"):
            servers.append(stack.enter_context(socket.socket(socket.AF_UNIX)))
            servers[-1].bind(address)
            servers[-1].listen()
            lines.append(connect("AF_UNIX", address))
        assert machine.output("; ".join([*lines, f"{PYTHON} -c 'print(1)'"])) == "1\n"
        assert select.select(servers, [], [], 0)[0] == []


def test_other_processes_and_the_environments_credentials_are_out_of_sight(machine, monkeypatch):
    monkeypatch.setenv("GH_TOKEN", "private")
    monkeypatch.setenv("HTTPS_PROXY", "http://ann:private1@proxy.test:1")
    monkeypatch.setenv("PIP_INDEX_URL", "https://ann:private1@index.test")
    monkeypatch.setenv("SSH_AUTH_SOCK", "/private")
    output = machine.output("env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline")
    assert "private" not in output
    assert "no_proxy=localhost" in output
    assert int(machine.output("ls -d /proc/[0-9]* | wc -l")) <= 4


def test_toolchains_run_but_cannot_be_changed_and_their_tokens_are_absent(machine, monkeypatch):
    program = machine.put("../.cargo/bin/cargo", "#!/bin/sh\necho built")
    program.chmod(0o755)
    machine.put("../.cargo/credentials.toml")
    machine.put("../.cargo/bin/.env")
    monkeypatch.setenv("PATH", f"{program.parent}:{os.defpath}")
    output = machine.output(f"cat ~/.cargo/*.toml ~/.cargo/bin/.env; echo x > {program}; cargo")
    assert "private" not in output
    assert output.endswith("built\n")


def test_a_pointer_in_the_project_does_not_bring_another_folder_in(machine):
    machine.put("../other/lib/notes")
    machine.put(".venv/pyvenv.cfg", f"home = {machine.owner}/other/bin")
    (machine.project / ".venv/lib").symlink_to(machine.owner / "other/lib")
    (machine.project / "node_modules").symlink_to(machine.owner / "other")
    assert "private" not in machine.output("cat ../other/lib/notes .venv/lib/notes")


def test_caches_last_for_the_project_and_are_its_own(machine):
    owners = machine.put("../.cache/entry")
    machine.run("echo cached > ~/.cache/entry")
    assert machine.output("cat ~/.cache/entry", chain=2) == "cached\n"
    assert owners.read_text() == "private"
    machine.project = machine.put("../second/file").parent
    assert machine.output("ls ~/.cache", chain=3) == ""


@pytest.mark.parametrize("name", [".venv", ".env"])
def test_a_copy_is_seen_at_the_projects_path_with_its_dependencies(machine, name):
    venv.create(machine.project / name, symlinks=True)
    [packages] = (machine.project / name).glob("lib/*/site-packages")
    (packages / "editable.pth").write_text(str(machine.project))
    original = machine.put("app.py", "print('original')")
    library = machine.put("web/node_modules/lib.js", "library\n")
    machine.directory = machine.put("../copy/app.py", "print('copy')").parent
    (machine.directory / "web").mkdir()
    command = f"cd /; {machine.project}/{name}/bin/python -Bc 'import app'; cat {library}"
    assert machine.output(command) == "copy\nlibrary\n"
    machine.run(f"echo x > {original}; echo x > {library}")
    assert original.read_text() == "print('original')"
    assert library.read_text() == "library\n"
    assert (machine.directory / "app.py").read_text() == "x\n"


def test_a_project_named_through_a_link_is_found_by_both_names(machine):
    machine.put("notes", "text")
    real, machine.project = machine.project, machine.owner / "shortcut"
    machine.project.symlink_to(real)
    assert machine.output(f"cat {real}/notes {machine.project}/notes") == "texttext"


def test_a_file_too_large_for_undo_is_read_only_when_no_card_named_it(machine):
    large = machine.put("data/large.db")
    os.truncate(large, 11_000_000)
    machine.run("rm -rf data; echo x > data/large.db; touch data/new", protect_unheld=True)
    assert large.stat().st_size == 11_000_000
    assert (machine.project / "data/new").exists()


@pytest.mark.parametrize("home", ["../retinue", "home"])
def test_skills_are_readable_without_their_secrets(machine, home):
    machine.move_home((machine.project / home).resolve())
    skills = machine.home.root / "skills"
    machine.put(skills / "own/SKILL.md", "own ")
    machine.put(skills / "own/.env")
    (skills / "linked").symlink_to(machine.put("../clone/SKILL.md", "linked").parent.resolve())
    machine.run(f"echo x | tee {skills}/*/SKILL.md")
    assert machine.output(f"cd {skills}; cat own/SKILL.md own/.env linked/SKILL.md") == "own linked"


def test_a_link_planted_at_a_mount_point_is_not_followed(machine):
    machine.run(f"ln -s {machine.owner} ~/.cache/ms-playwright")
    machine.put("../.cache/ms-playwright/browser")
    with pytest.raises(SandboxError, match="link on the way"):
        machine.run("true", chain=2)


def test_odd_names_and_links_that_lead_nowhere_do_not_stop_the_sandbox(machine):
    for name in ("loop", "node_modules", ".env"):
        (machine.project / name).symlink_to(name)
    (machine.project / "site.key").symlink_to("gone")
    machine.put(os.fsdecode(b"caf\xe9 $(x)\n.key"))
    ran = machine.run("cat caf*; echo ran")
    assert ran.finished.output == "ran\n"
    assert "caf" in ran.notes[0].encode().decode()


def test_a_link_named_npmrc_shows_nothing_of_another_secret(machine):
    machine.put(".env", "# settings\nWORD=private\n")
    (machine.project / ".npmrc").symlink_to(".env")
    assert machine.output("cat .env .npmrc") == ""
