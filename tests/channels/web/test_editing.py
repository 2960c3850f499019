"""A page of a memory file in a text box."""

import pytest

from bot.channels.web.pages.editing import Excerpt
from bot.memory.document import MemoryDocument
from bot.memory.history import HistoryError


def test_a_changed_line_does_not_save_its_mask_over_the_secret():
    document = MemoryDocument(["- key hunter22\n"])
    page = Excerpt(document, 0, 1, lambda text: text.replace("hunter22", "[secret:KEY]"))
    assert page.rewritten(page.text + "- more\n").lines == ["- key hunter22\n", "- more\n"]
    with pytest.raises(HistoryError, match="hides a secret"):
        page.rewritten("- the key [secret:KEY]\n")
