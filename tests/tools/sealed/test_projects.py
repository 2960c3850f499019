"""Real pip and npm, sealed: install from a registry on loopback, test, and start a server."""

import io
import json
import shutil
import subprocess
import sys
import tarfile
import zipfile

import pytest

from tests.gate.steps import begin, cards, needs_sandbox, put, shell
from tests.support.web import site  # noqa: F401

# ruff: noqa: F811

pytestmark = [pytest.mark.smoke, needs_sandbox]
ASK_SERVER = shell("curl -sS --retry 20 --retry-delay 1 --retry-connrefused http://127.0.0.1:8123/")


def wheel():
    files = {
        "greeting.py": "TEXT = 'hello from the dependency'\n",
        "greeting-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: greeting\nVersion: 1.0\n",
        "greeting-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n",
        "greeting-1.0.dist-info/RECORD": "",
    }
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return data.getvalue()


def tarball():
    files = {
        "package.json": json.dumps({"name": "greeting", "version": "1.0.0"}),
        "index.js": "module.exports = 'hello from the dependency'",
    }
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(f"package/{name}")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return data.getvalue()


def work(team, site, install, test, serve):
    """Run a task that taps once for the sandbox and once for the registry. Return its results."""
    ops = team.hire("ops")
    team.spawn()
    begin(team, ops, shell(install), shell(install), shell(test), shell(serve), ASK_SERVER)
    ops.tap("Allow for this task", ops.card())
    card = ops.expect("these hosts are new", seconds=120)
    assert f"127.0.0.1:{site.server_port}" in card.text
    assert not site.requests
    ops.tap("Allow for this project", card)
    ops.expect("Finished", seconds=120)
    refused, installed, tested, _, served = team.model.results("ops")
    assert "Run the command again" in refused
    assert "exit status" not in installed + tested
    assert "hello from the dependency" in served
    assert len(cards(ops)) == 2
    return installed, tested


def test_a_python_project(team, site):
    name = "greeting-1.0-py3-none-any.whl"
    site.page("/simple/greeting/", f'<a href="/files/{name}">{name}</a>')
    site.page(f"/files/{name}", wheel(), "application/octet-stream")
    team.environ["PIP_INDEX_URL"] = f"{site.url}/simple"
    put(team, "requirements.txt", "greeting\n")
    put(
        team,
        "app.py",
        "import greeting, wsgiref.simple_server as server\n"
        "def app(environ, start):\n"
        "    start('200 OK', [])\n"
        "    return [greeting.TEXT.encode()]\n"
        "if __name__ == '__main__':\n"
        "    server.make_server('127.0.0.1', 8123, app).serve_forever()\n",
    )
    put(
        team,
        "test_app.py",
        "import unittest, app\n"
        "class Test(unittest.TestCase):\n"
        "    def test_greets(self):\n"
        "        self.assertIn(b'hello', app.app({}, print)[0])\n",
    )
    subprocess.run([sys.executable, "-m", "venv", team.workspace("ops") / ".venv"], check=True)
    installed, tested = work(
        team,
        site,
        install=".venv/bin/pip install -r requirements.txt",
        test=".venv/bin/python -m unittest",
        serve=".venv/bin/python app.py > /tmp/server.log 2>&1 &",
    )
    assert "Successfully installed greeting-1.0" in installed
    assert "Ran 1 test" in tested


@pytest.mark.skipif(not shutil.which("npm"), reason="npm is not installed")
def test_a_node_project(team, site):
    version = {"name": "greeting", "version": "1.0.0", "dist": {"tarball": f"{site.url}/g.tgz"}}
    listing = {"name": "greeting", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": version}}
    site.page("/greeting", json.dumps(listing), "application/json")
    site.page("/g.tgz", tarball(), "application/octet-stream")
    (team.home.parent / ".npmrc").write_text(f"registry={site.url}/\n")
    scripts = {"test": "node --test", "dev": "node server.js"}
    put(team, "package.json", json.dumps({"name": "app", "scripts": scripts}))
    put(
        team,
        "server.js",
        "require('http').createServer((_, response) => response.end(require('greeting')))\n"
        "  .listen(8123, '127.0.0.1')\n",
    )
    put(
        team,
        "app.test.js",
        "require('node:test')('hi', () => require('assert').match(require('greeting'), /hello/))",
    )
    installed, tested = work(
        team,
        site,
        install="npm install greeting",
        test="npm test",
        serve="npm run dev > /tmp/server.log 2>&1 &",
    )
    assert "added 1 package" in installed
    assert "pass 1" in tested
