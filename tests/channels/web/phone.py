"""What the browser tests of the Work pages share."""

import os
from pathlib import Path

WIDTH = 390


def phone(dashboard, path):
    return dashboard.page(path, width=WIDTH, height=800)


def fits(page, name):
    """Checks that nothing scrolls sideways. With SCREENSHOTS naming a folder, also takes one."""
    __tracebackhide__ = True
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=Path(folder) / f"{name}.png", full_page=True)
    assert page.evaluate("document.documentElement.scrollWidth") <= WIDTH, name


def press(within, label):
    within.get_by_role("button", name=label, exact=True).click()
