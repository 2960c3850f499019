"""A link that appears after a path was judged is not followed."""

import pytest

from bot.tools import real_paths


@pytest.fixture
def project(tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/notes").write_text("private")
    (tmp_path / "project").mkdir()
    return tmp_path.resolve() / "project"


def test_a_folder_swapped_for_a_link_is_neither_read_nor_written(project):
    (project / "docs").symlink_to("../outside")
    with pytest.raises(OSError):
        real_paths.read(project / "docs/notes")
    with pytest.raises(OSError):
        real_paths.write(project / "docs/notes", b"new")
    assert (project.parent / "outside/notes").read_text() == "private"


def test_a_file_swapped_for_a_link_is_replaced_and_not_followed(project):
    (project / "notes").symlink_to("../outside/notes")
    with pytest.raises(OSError):
        real_paths.read(project / "notes")
    real_paths.write(project / "notes", b"new")
    assert real_paths.read(project / "notes") == b"new"
    assert (project.parent / "outside/notes").read_text() == "private"
