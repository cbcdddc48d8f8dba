from browsing import click, downloaded, has, in_one_browser, paste, says
from scripted_judge import FLAWED, WALLED

from goformer import Game


@in_one_browser
def test_records_are_kept_opened_saved_and_removed(page):
    for game, moves in (FLAWED, "of 6"), (WALLED, "of 20"), (FLAWED, "of 6"):
        paste(page, game.to_sgf())
        says(page, "#where", moves)
    click(page, "J1")
    says(page, "#where", "Trying")
    page.click("#library-tab")
    page.reload()
    has(page, "#entries li", 2)
    name, text = downloaded(page, "#entries li >> nth=0 >> text=Save")
    assert name == "Ansa-Birk.sgf" and Game.from_sgf(text) == FLAWED and "B[ii]" in text
    page.click("#entries li >> nth=0 >> text=Remove")
    page.click("#agree")
    has(page, "#entries li", 1)
    page.reload()
    page.click("#entries >> text=Open")
    says(page, "#where", "of 20")


@in_one_browser
def test_each_tab_keeps_its_review_and_a_reload_changes_nothing(page, url):
    def new_tab():
        tab = page.context.new_page()
        tab.goto(f"{url}/#review")
        return tab

    paste(page, FLAWED.to_sgf())
    says(page, "#where", "of 6")
    second = new_tab()
    says(second, "#where", "of 6")
    paste(page, WALLED.to_sgf())
    says(page, "#where", "of 20")
    second.reload()
    says(second, "#progress", "Judged")
    says(second, "#where", "of 6")
    says(new_tab(), "#where", "of 20")


@in_one_browser
def test_a_full_storage_is_named_and_work_is_not_left_unasked(page):
    page.evaluate("""() => {
        for (let size = 2 ** 22, n = 0; size; n++) {
            try { localStorage.setItem(n, "x".repeat(size)); } catch { size >>= 1; }
        }
    }""")
    paste(page, FLAWED.to_sgf())
    says(page, "#where", "of 6")
    says(page, "#error", "storage is full")
    click(page, "J1")
    says(page, "#where", "Trying")
    paste(page, WALLED.to_sgf())
    says(page, "#question", "no room to keep")
