import contextlib
import re
import socket
from functools import partial

import pytest

from bot.app import open_app
from bot.channels.web import hosting
from bot.cli import web as cli
from bot.cli.common import Refusal
from bot.home.web_settings import Web
from tests.support.service import launch
from tests.support.waiting import IMPORT_PATIENCE


@contextlib.contextmanager
def serving_itself(team, dashboard, *arguments):
    (output := team.home.parent / "printed").touch()
    process = launch(arguments, team.child_environ(), team.home.parent, output, output)
    try:
        link = team.wait(lambda: re.search(r"(\S+)/enter#\S+(?=\n)", output.read_text("utf-8")))
        dashboard.url = link[1]
        assert dashboard.enter(link[0]).status_code == 303
        yield
    finally:
        process.terminate()
        process.wait()
    assert process.returncode == 0


@pytest.mark.slow
def test_a_home_that_leaves_it_off_imports_neither_library(team):
    ops = team.hire("ops")
    team.environ["PYTHONPROFILEIMPORTTIME"] = "1"
    team.model.on("ops", "hello", "Loaded the SDK")
    team.spawn(fresh=True)
    ops.say("hello")
    ops.expect("Loaded the SDK", seconds=IMPORT_PATIENCE)
    ops.say("/web")
    ops.expect("is not running")
    imported = set(re.findall(r"\| +([\w.]+)$", team.log, re.MULTILINE))
    assert "bot.channels.web.hosting" in imported and not imported & {"aiohttp", "jinja2"}


def test_a_busy_port_is_reported_and_tried_again_while_telegram_goes_on(
    team, dashboard, monkeypatch
):
    monkeypatch.setattr(hosting, "RETRY_SECONDS", 0.05)
    ops = team.hire("ops")
    with socket.create_server(("127.0.0.1", 0)) as busy:
        team.configure(web={"enabled": True, "port": busy.getsockname()[1]})
        team.start()
        ops.expect("cannot listen")
        ops.say("/status")
        ops.expect("cannot listen", nth=2)
    dashboard.find()
    assert dashboard.get("/").status_code == 401 and len(ops.containing("cannot listen")) == 2


def test_it_is_switched_on_and_off_without_a_restart(team, ops, dashboard):
    team.configure(web={"enabled": True, "port": 0})
    dashboard.find()
    team.configure(web={"enabled": False})
    team.wait(lambda: not hosting.is_served(team.service.app.rt), "the dashboard to stop")


def test_retinue_web_gives_a_link_to_the_service_s_dashboard(team, dashboard, monkeypatch, capsys):
    team.hire("ops")
    dashboard.start()
    monkeypatch.setattr(cli, "open_app", partial(open_app, environ={}))
    monkeypatch.setenv("RETINUE_HOME", str(team.home))
    monkeypatch.delenv("RETINUE_CALL", raising=False)
    cli.web()
    assert dashboard.enter(capsys.readouterr().out.split()[-1]).status_code == 303
    cli.web(sign_out=True)
    assert dashboard.get("/").status_code == 401


@pytest.mark.slow
def test_retinue_web_serves_and_answers_by_itself(team, dashboard):
    team.write("personas/ops.md", "The creed of ops.")
    team.configure(web={"port": 0})
    with serving_itself(team, dashboard, "web"):
        dashboard.post("/say", text="/team")
        dashboard.expect("/chat/ops", "Asleep: ops")


@pytest.mark.slow
def test_the_demo_opens_on_a_hand_off_and_cards(team, dashboard):
    with serving_itself(team, dashboard, "demo", "--web"):
        dashboard.expect("/", "from secretary")
        dashboard.expect("/cards", "We open on Monday")


def test_a_persona_s_shell_gets_no_link(monkeypatch):
    monkeypatch.setenv("RETINUE_CALL", "1")
    with pytest.raises(Refusal, match="owner alone"):
        cli.web()


@pytest.mark.parametrize(
    ("typed", "remedy"),
    [
        ({"host": "0.0.0.0"}, "add url"),
        ({"host": "localhost:80"}, "its own key"),
        ({"url": "my-server:8765"}, "http://"),
        ({"url": "https://my-server/dashboard"}, "only a host"),
    ],
)
def test_a_setting_that_cannot_work_names_the_remedy(typed, remedy):
    with pytest.raises(ValueError, match=remedy):
        Web(**typed)
