"""Driving the page as a person does."""

import pytest
from playwright.sync_api import expect

from goformer.rules import to_index


def point_at(page, vertex, size=9):
    row, column = divmod(to_index(vertex, size), size)
    to_screen = "(svg, [x, y]) => new DOMPoint(x, y).matrixTransform(svg.getScreenCTM()).toJSON()"
    at = page.locator(".board > svg:visible").evaluate(to_screen, [column, row])
    return at["x"], at["y"]


def click(page, vertex, size=9):
    page.mouse.click(*point_at(page, vertex, size))


def says(page, selector, text):
    expect(page.locator(selector)).to_contain_text(text)


def has(page, selector, count):
    expect(page.locator(selector)).to_have_count(count)


def paste(page, text):
    page.click("#review-tab")
    page.click("#show-paste")
    page.fill("#paste textarea", text)
    page.click("#paste .primary")


def is_firefox(page):
    return page.context.browser.browser_type.name == "firefox"


def _saved_by_firefox(page, button):
    """Playwright hears nothing of a blob's download there, so the folder is watched."""
    before = set(page.downloads.iterdir())
    page.click(button)
    for _ in range(600):
        for file in set(page.downloads.iterdir()) - before:
            if file.suffix != ".part" and file.stat().st_size:
                text = file.read_text("utf-8")
                file.unlink()
                return file.name, text
        page.wait_for_timeout(100)
    raise AssertionError("nothing was downloaded")


def downloaded(page, button):
    if is_firefox(page):
        return _saved_by_firefox(page, button)
    with page.expect_download() as download:
        page.click(button)
    return download.value.suggested_filename, download.value.path().read_text("utf-8")


def type_into(page, selector, text):
    """In Firefox, `fill` leaves a number's field as it was."""
    page.press(selector, "Control+a")
    page.keyboard.type(text)


# For what no browser does in its own way. Each test in Firefox takes twice as long.
in_one_browser = pytest.mark.parametrize("browser", ["chromium"], indirect=True, scope="module")
