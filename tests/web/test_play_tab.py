import datetime
import json

import pytest
from browsing import (
    click,
    downloaded,
    has,
    in_one_browser,
    is_firefox,
    paste,
    point_at,
    says,
    type_into,
)
from playwright.sync_api import expect
from scripted_judge import FLAWED, WALLED
from sgfmill import sgf

from goformer import Game

STONES = "#play-board .stone"


def start(page, **fields):
    for name, value in {"size": 9, **fields}.items():
        page.select_option(f"[name={name}]", str(value))
    with page.expect_response("**/api/new") as answer:
        page.click("#new-game button")
    says(page, "#play-terms", f"komi {answer.value.json()['game']['komi']}")
    has(page, "#play-board .grid", 9)


def resume(page, game):
    table = json.loads(page.evaluate("sessionStorage.play"))
    table["view"]["game"]["moves"] = game.to_dict()["moves"]
    page.evaluate("table => sessionStorage.play = table", json.dumps(table))
    page.reload()


def test_a_game_is_counted_by_its_rules_saved_and_reviewed(page):
    start(page, rules="japanese")
    resume(page, WALLED.play("C3", "G7", "C7", "G3"))
    page.click("#pass")
    says(page, "#status", "Black wins by 2.5")
    has(page, f"{STONES}.dead[data-vertex=B5]", 1)
    click(page, "A9")
    has(page, f"{STONES}.dead", 2)
    click(page, "A9")
    has(page, f"{STONES}.dead", 1)
    page.click("#accept")
    expect(page.locator("#status")).to_have_text("Black wins by 2.5.")
    says(page, "#play-sum", "Territory3325Prisoners1–Komi–6.5Total3431.5")
    name, text = downloaded(page, "#download")
    saved, today = sgf.Sgf_game.from_string(text), datetime.date.today()
    assert [saved.root.get(each) for each in ("RU", "RE")] == ["Japanese", "B+2.5"]
    assert abs(datetime.date.fromisoformat(saved.root.get("DT")) - today).days <= 1
    assert (4, 1) in saved.get_last_node().get("TB") and "You-vs-prizes" in name
    page.click("#review-ended")
    says(page, "#progress", "Judged by prizes")
    page.click("#last")
    says(page, "#lead", "Black wins by 2.5")
    has(page, "#review-board .dead", 1)
    has(page, "#review-board .advice", 0)
    page.click("#library-tab")
    has(page, "#entries li", 1)


def test_no_slip_loses_the_game_or_what_was_typed(page):
    type_into(page, "[name=komi]", "3.5")
    start(page, handicap=2, level=8)
    says(page, "#status", "prizes played")
    page.mouse.dblclick(*point_at(page, "E5"))
    has(page, STONES, 5)
    click(page, "E5")
    expect(page.locator("#error")).to_be_hidden()
    page.press("[name=komi]", "Enter")
    says(page, "#question", "Start a new game?")
    page.keyboard.press("Enter")
    page.click("#resign")
    page.click("#decline")
    page.click("#resign")
    page.click("#agree")
    says(page, "#status", "White wins by resignation.")
    page.wait_for_function("() => JSON.parse(sessionStorage.play).isKept")
    page.reload()
    page.click("#undo")
    says(page, "#status", "Your move.")
    has(page, STONES, 5)
    expect(page.locator("[name=komi]")).to_have_value("3.5")
    says(page, "#play-players", "prizeslevel 8")
    page.click("#undo")
    has(page, STONES, 3)


def test_thinking_a_failure_and_asking_again(page, url):
    start(page)
    held = []
    page.route("**/api/reply", lambda route: held.append(route))
    with page.expect_request("**/api/reply"):
        click(page, "E5")
    says(page, "#status.thinking", "prizes is thinking")
    click(page, "E4")
    says(page, "#error", "not played")
    page.click("#close-error")
    expect(page.locator("#error")).to_be_hidden()
    page.clock.install()
    held.pop().abort()
    port = url.rpartition(":")[2]
    says(page, "#error", f"serve prizes patterns,seed=1 --judge prizes --port {port}")
    page.clock.fast_forward(10_000)
    expect(page.locator("#error")).to_be_hidden()
    page.unroute("**/api/reply")
    page.dblclick("#retry")
    says(page, "#status", "prizes played C3")
    has(page, STONES, 2)


def test_the_keyboard_a_hint_and_the_opponents_pass(page):
    start(page)
    page.click("#hint")
    has(page, "#play-board .advice[data-vertex=C3]", 1)
    for key in "ArrowUp", "ArrowUp", "ArrowLeft", "Enter":
        page.locator("#play-board svg").press(key)
    has(page, f"{STONES}.B[data-vertex=D6]", 1)
    says(page, "#status", "played C3")
    page.press("#pass", "Shift+Tab")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    says(page, "#status", "played G7")
    expect(page.locator("#pass")).to_be_focused()
    expect(page.locator("#pass")).to_have_css("outline-style", "solid")
    passed = Game(size=9).play("E5", "pass").to_dict()
    page.route(
        "**/api/reply",
        lambda r: r.fulfill(
            response=r.fetch(
                url=r.request.url.replace("reply", "position"), post_data={"game": passed}
            )
        ),
    )
    click(page, "E5")
    says(page, "#status.passed", "prizes passed")


@in_one_browser
def test_the_form_explains_opponents_and_a_typed_komi_stays_with_its_handicap(page):
    page.select_option("[name=player]", "goformer-19")
    says(page, "#opponent", "It plays only on 19×19.")
    page.select_option("[name=player]", "darkforest-plus")
    says(page, "#opponent", "Level 5 is very roughly")
    type_into(page, "[name=komi]", "3.5")
    start(page, player="prizes")
    for handicap, komi in ("4", "0.5"), ("0", "3.5"):
        page.select_option("[name=handicap]", handicap)
        expect(page.locator("[name=komi]")).to_have_value(komi)


def test_a_notice_passes_after_a_dialog_and_a_success_clears_it(page):
    start(page)
    click(page, "E5")
    says(page, "#status", "played")
    page.click("#resign")
    page.click("#agree")
    says(page, "#status", "wins")
    page.clock.install()
    click(page, "E4")
    says(page, "#error", "The game is over")
    page.evaluate("getSelection().collapse(document.getElementById('error-text'))")
    page.clock.fast_forward(10_000)
    expect(page.locator("#error")).to_be_hidden()
    click(page, "E4")
    says(page, "#error", "The game is over")
    page.click("#undo")
    says(page, "#status", "Your move")
    assert page.locator("#error").is_hidden()


@pytest.mark.parametrize("page", [(390, 664)], indirect=True)
@in_one_browser
def test_on_touch_marking_a_group_takes_two_taps(page):
    start(page, level=10)
    resume(page, WALLED.play("C3", "G7", "C7", "G3"))
    page.click("#pass")
    says(page, "#status", "Tap a group twice")
    page.touchscreen.tap(*point_at(page, "A9"))
    says(page, "#status", "Tap A9 again to mark its group dead")
    page.touchscreen.tap(*point_at(page, "A9"))
    has(page, f"{STONES}.dead", 2)
    is_whole = "all => all.every(each => each.scrollWidth <= each.clientWidth)"
    assert page.locator("#play-players :is(span, small)").evaluate_all(is_whole)


@pytest.mark.parametrize("page", [(390, 664), (750, 342)], indirect=True, ids=["upright", "side"])
def test_a_phone_shows_the_board_score_and_steps_and_confirms_a_stone(page):
    def check(tab):
        for part in ".board > svg", ".score", ".steps":
            expect(page.locator(f"{tab} {part}")).to_be_in_viewport(ratio=0.999)
        sizes = "all => all.map(each => Math.min(each.offsetWidth, each.offsetHeight))"
        controls = page.locator("button:visible, select:visible, .button:visible, nav a")
        assert min(controls.evaluate_all(sizes)) >= 44
        assert page.locator(tab).evaluate("main => main.scrollWidth <= main.clientWidth")

    check("#play")
    if not is_firefox(page):  # where Playwright cannot tap
        page.touchscreen.tap(*point_at(page, "K10", 19))
        says(page, "#status", "Tap K10 again")
        has(page, STONES, 0)
        page.touchscreen.tap(*point_at(page, "K10", 19))
        has(page, STONES, 2)
    paste(page, FLAWED.to_sgf())
    says(page, "#where", "of 6")
    says(page, "#progress", "Judged")
    page.click("#next-mistake")
    check("#review")
