from xml.etree import ElementTree

import numpy as np
import pytest
from helpers import position

from goformer import Game, GoformerError, HeatMap, Judgement, Suggestion, predict_territory

GAME = Game(size=3).play("B2")


def elements(picture, tag):
    return ElementTree.fromstring(picture._repr_svg_()).findall(f"{{*}}{tag}")


def texts(picture):
    return {
        e.text: (float(e.get("x")), round(float(e.get("y")))) for e in elements(picture, "text")
    }


def squares(picture):
    """Each point that has an owner's square, with its colour."""
    marks = [e for e in elements(picture, "rect")[1:] if not e.get("opacity")]
    return {(round(float(e.get("x"))), round(float(e.get("y")))): e.get("fill") for e in marks}


def test_every_form_of_values_gives_the_same_picture():
    values = np.zeros(10)
    values[[2, 3]] = 0.75, 0.25
    expected = HeatMap(GAME, values)
    assert texts(expected).items() >= {"75%": (2, 0), "25%": (0, 1)}.items()
    suggestions = [Suggestion("C3", 0.75), Suggestion("A2", 0.25)]
    for form in values[:9], values[:9].reshape(1, 3, 3), {"C3": 0.75, 3: 0.25}, suggestions:
        assert HeatMap(GAME.board(), form).to_svg() == expected.to_svg()


def test_values_by_move_add_up_and_a_title_stays_text():
    picture = HeatMap.of_moves(GAME.play("pass", "A1", "pass"), [0.5, 0.1, 0.2, 0.2], "<a>&\0")
    assert texts(picture).keys() >= {"50%", "20%", "<a>& ; pass:", "30%"}


@pytest.mark.parametrize(("values", "message"), [([1, 2], r"\[3, 3\]"), ([np.nan] * 9, "finite")])
def test_bad_values_are_refused(values, message):
    with pytest.raises(GoformerError, match=message):
        HeatMap(GAME, values)


def test_judgements_and_territories_draw_their_owners():
    game = position("XO. ... ...")
    owners = np.array([[1, 1, -1], [0, 0, 0], [0, 0, 0]])
    seen = Judgement(0.9, 3, owners, game.board().stones)
    assert squares(seen) == {(1, 0): "#1b1b1b", (2, 0): "#fafafa"}  # the white stone is dead
    assert Judgement(0.9, 3)._repr_svg_() is None
    drawn = squares(predict_territory(position("..XO..." * 7)))
    assert (drawn[0, 3], drawn[6, 3]) == ("#1b1b1b", "#fafafa")
