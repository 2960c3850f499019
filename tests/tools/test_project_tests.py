"""Finding a project's test command."""

import pytest

from bot.tools.project_tests import detect
from tests.agent.branches.project import put


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"README.md": ""}, None),
        ({"Makefile": "all:\n\ntest: all\n"}, "make test"),
        ({"Makefile": "test := 1\n"}, None),
        ({"package.json": '{"scripts": {"test": "jest"}}', "yarn.lock": ""}, "yarn test"),
        ({"package.json": '{"scripts": {"test": "echo no test specified"}}'}, None),
        ({"package.json": "[not json"}, None),
        ({"go.mod": ""}, "go test ./..."),
        ({"tests/test_a.py": "", ".venv/bin/python": ""}, ".venv/bin/python -m pytest -q"),
        ({"tests/test_a.py": "import unittest"}, "python3 -m unittest discover -s tests"),
        ({"shop/__init__.py": "", "shop/tests/test_a.py": ""}, "python3 -m pytest -q"),
        ({"src/shop/tests/unit/test_a.py": ""}, "python3 -m pytest -q"),
        (
            {"shop/__init__.py": "", "shop/tests/test_a.py": "import unittest"},
            "python3 -m unittest discover",
        ),
    ],
)
def test_the_command_comes_from_the_projects_files(tmp_path, files, command):
    put(tmp_path, files)
    assert detect(tmp_path) == command
