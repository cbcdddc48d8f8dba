from dataclasses import replace

from browsing import click, downloaded, has, in_one_browser, paste, says, type_into
from helpers import MADE, ROOT
from playwright.sync_api import expect
from scripted_judge import FLAWED, WALLED, prize_judge
from sgfmill import sgf_grammar

from goformer import GameTree, review_game
from goformer.web import review_html, roster

MARKUP = "</script><img src=x onerror=alert(1)>"
LESSON = ROOT / "tests/records/reports/review.sgf"
# Not `page.route`: a route left unanswered can break Playwright's connection in a later test.
NEVER_JUDGE = """() => {
    const send = fetch;
    window.fetch = (url, options) => String(url).endsWith("record/judge")
        ? new Promise(() => document.body.classList.add("unanswered")) : send(url, options);
}"""


def test_jumping_between_mistakes_after_a_failed_request(page):
    page.click("#review-tab")
    says(page, "#progress", "Judged")
    page.route("**/record/review", lambda route: route.abort(), times=1)
    paste(page, FLAWED.to_sgf())
    has(page, "#mistakes button", 2)
    says(page, "#progress", "Judged by prizes")
    has(page, "#graph circle", 2)
    page.keyboard.press("n")
    says(page, "#verdict", "Blunder White played E5 and lost 20.0 points.Better: G7, then C7 G3")
    has(page, "#review-board .stone", 1)
    has(page, "#review-board .played[data-vertex=E5], #review-board .better[data-vertex=G7]", 2)
    says(page, "#lead", "Black by 5.5")
    page.keyboard.press("ArrowRight")
    says(page, "#lead", "Black by 25.5")
    says(page, "#summary", "Whole game1.36.7")
    page.select_option("#side", "B")
    page.click("#first")
    page.click("#next-mistake")
    page.reload()
    says(page, "#where", "Before move 5")
    has(page, "#mistakes button", 1)
    page.click("text=Play out the better line")
    says(page, "#where", "Trying move 5: Black G3")


def test_the_records_own_content_and_tried_moves_are_shown_kept_and_saved(page):
    text = LESSON.read_text().replace("note]", "note]TR[ee]LB[aa:A]")
    paste(page, text)
    says(page, "#terms", "Club night · Japanese rules · komi 6.5 · no handicap")
    page.click("#forward")
    says(page, "#comment", "My own note")
    has(page, "#review-board .mark", 2)
    page.click("text=Variation: White G3")
    says(page, "#comment", "Teacher's idea")
    page.click("#last")
    page.evaluate(NEVER_JUDGE)
    click(page, "J1")
    has(page, "body.unanswered", 1)
    says(page, "#lead", "Judging")
    page.reload()
    says(page, "#verdict", "Lost 28.0 points. Better: C3")  # 16 - 2 changes hands
    click(page, "J1")
    click(page, "J2")
    says(page, "#where", "Trying move 5")
    page.click("text=Remove")
    says(page, "#where", "Trying move 4")
    page.click("text=Back to the game")
    says(page, "#branches", "Tried: White J1")
    expect(page.locator("#error")).to_be_hidden()
    paste(page, FLAWED.to_sgf())
    says(page, "#where", "of 6")
    page.click("#library-tab")
    page.click("#entries li >> nth=1 >> text=Open")
    says(page, "#terms", "Club night")
    saved = GameTree.from_sgf(downloaded(page, "#save")[1])
    assert saved.game() == GameTree.from_sgf(text).game()
    comments = {node.get("W") or node.get("B"): node.comment for node in saved.nodes()}
    assert comments["ii"].startswith("prizes: B+15.5") and "ih" not in comments
    assert comments["ee"].startswith("My own note") and saved.move_nodes()[0].labels == {"A9": "A"}


def test_a_collection_with_an_illegal_game_and_a_bad_upload(page, tmp_path):
    games = replace(FLAWED, black=MARKUP).to_sgf() + WALLED.to_sgf()
    (tmp_path / "club.sgf").write_text((MADE / "bad-ko-retake.sgf").read_text() + games)
    page.click("#review-tab")
    page.set_input_files("#file", tmp_path / "club.sgf")
    says(page, "#error", "club.sgf#1: move 10")
    says(page, "#review-players", MARKUP)
    has(page, "main img", 0)
    page.select_option("#game", "2")
    says(page, "#where", "Move 0 of 20")
    page.set_input_files("#file", MADE / "bad-empty.sgf")
    says(page, "#error", "bad-empty.sgf: the file is empty")
    main, error = (page.locator(each).bounding_box() for each in ("#review", "#error"))
    assert main["y"] + main["height"] <= error["y"]
    page.reload()
    says(page, "#where", "Move 0 of 20")
    name, text = downloaded(page, "#save")
    says(page, "#error", "Saved 3 games, with the review of the one on the board.")
    assert name == "3-games.sgf" and ["SBKV" in game for game in text.split("\n(;CA")][-1]
    assert len(sgf_grammar.parse_sgf_collection(text.encode())) == 3


def test_other_models_moves_and_the_ising_overlay(page):
    paste(page, "(;SZ[9];B[cc];W[gg])")
    says(page, "#where", "of 2")
    page.keyboard.press("End")
    page.select_option("#adviser", "patterns,seed=1")
    has(page, "#review-board .advice", 6)
    page.click("#reading summary")
    says(page, "#prompt", "1. >Cg Gc 2. >")
    page.select_option("#territory", label="Ising: a sampled ending")
    expect(page.locator("#review-board .owner").nth(70)).to_be_visible()


def test_the_saved_page_stands_alone(page, tmp_path):
    varied = GameTree.from_game(replace(FLAWED, black=MARKUP))
    varied.move_nodes()[0].add_variation("A1")
    games = varied, WALLED.play("pass", "pass")
    reviews = [review_game(game, judge=prize_judge(), progress=False) for game in games]
    (tmp_path / "both.html").write_text(review_html(*reviews), encoding="utf-8")
    paste(page, FLAWED.to_sgf())
    says(page, "#where", "of 6")
    (tmp_path / "one.html").write_text(downloaded(page, "#save-page")[1], encoding="utf-8")
    page.context.set_offline(True)
    for name in "one.html", "both.html":
        page.goto((tmp_path / name).as_uri())
        page.click("#next-mistake")
        says(page, "#verdict", "White played E5 and lost 20.0 points")
    says(page, "#review-players", MARKUP)
    page.click("text=Variation: White A1")
    says(page, "#verdict", "Lost 20.0 points")
    page.focus("#game")
    page.keyboard.press("ArrowRight")
    page.focus("#game")
    page.keyboard.press("N")
    says(page, "#where", "Before move 2")
    page.select_option("#game", "1")
    page.click("#last")
    says(page, "#lead", "Black wins by 2.5")


@in_one_browser
def test_a_count_is_summed_corrected_and_saved(page):
    paste(
        page,
        replace(WALLED.play("pass", "pass"), komi=None, result="W+20.5")
        .to_sgf()
        .replace("KM[7.5]", ""),
    )
    says(page, "#where", "of 22")
    says(page, "#progress", "Judged")
    page.click("#last")
    says(page, "#rate", "In doubt; recorded as W+20.5")
    assert page.locator("#bar").evaluate("bar => bar.style.width") not in ("0%", "100%")
    page.select_option("#rules", "chinese")
    says(page, "#terms", "Chinese rules · komi")
    type_into(page, "#komi", "2")
    page.press("#komi", "Enter")
    says(page, "#review-sum", "Stones109Territory3527Komi–2Total4538")
    click(page, "B5")
    has(page, "#review-board .dead", 0)
    says(page, "#lead", "White by 29")
    paste(page, downloaded(page, "#save")[1])
    says(page, "#where", "Move 0")
    says(page, "#progress", "Judged")
    page.click("#last")
    says(page, "#lead", "White by 29")
    expect(page.locator("#comment")).to_be_hidden()


@in_one_browser
def test_a_problem_is_tried_and_solved_and_a_group_is_asked_about(page):
    paste(page, "(;AB[ap:dp][dq][eq:es]AW[aq:cq][cr][dr][ds]PL[W]C[White to live])")
    says(page, "#comment", "White to live")
    says(page, "#lead", "Life and death")
    expect(page.locator("#welcome")).to_be_hidden()
    click(page, "A2", 19)
    says(page, "#verdict", "Better: B1")
    says(page, "#lead", "The group dies")
    page.click("text=Back to the problem")
    page.click("#branches >> text=Solve")
    says(page, "#verdict", "White plays B1, and White's group at A3 lives")
    page.click("text=Play out the line")
    says(page, "#verdict", "No move does better")
    click(page, "C2", 19)
    says(page, "#verdict", "White's group at A3 lives, whatever Black plays")
    has(page, "#review-board .group", 7)


@in_one_browser
def test_a_reason_and_its_punishment_a_handicap_stone_and_a_try_at_the_end(page):
    paste(page, FLAWED.to_sgf())
    says(page, "#where", "of 6")
    says(page, "#progress", "Judged")
    page.focus("#least")
    page.keyboard.press("n")
    says(page, "#verdict .reason", "The judge prefers G7.")
    page.click("text=Show the punishment")
    page.click("text=Play out the punishment")
    says(page, "#where", "Move 2 of 6: White E5")
    page.click("#last")
    click(page, "J1")
    says(page, "#where", "Trying move 7")
    paste(page, downloaded(page, "#save")[1])
    says(page, "#where", "Move 0")
    page.click("#last")
    says(page, "#where", "Move 6 of 6: White G3")
    paste(page, "(;SZ[9]HA[2];B[cg];B[gc];W[ee])")
    says(page, "#where", "Handicap stone: G7")
    says(page, "#progress", "Judged")
    expect(page.locator("#verdict")).to_be_empty()


@in_one_browser
def test_one_click_gets_a_stronger_judge(page, tiny_katago, monkeypatch):
    asked, load = [], roster.load_player
    monkeypatch.setattr(roster, "load_player", lambda name: asked.append(name) or load(tiny_katago))
    paste(page, FLAWED.upto(1).to_sgf())
    says(page, "#where", "of 1")
    says(page, "#progress", "Judged by prizes")
    assert not asked
    page.click("text=Use a stronger judge")
    says(page, "#progress", "Judged by katago-b10c128")
    expect(page.locator("#stronger")).to_be_hidden()
