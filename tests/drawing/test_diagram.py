from xml.etree import ElementTree

import pytest
from matplotlib.image import imread

from goformer import Diagram, GameTree, GoformerError

KO = "(;SZ[9]AB[ba][ab][bc]AW[ca][db][cc];W[bb];B[cb];W[hh];B[];W[bb]TR[ba]LB[ee:<b>][bb:a];B[gg])"


def texts(diagram):
    """Each text by its place, less the coordinates."""
    found = ElementTree.fromstring(diagram.to_svg()).findall("{*}text[@font-size]")
    return {(round(float(t.get("x"))), round(float(t.get("y")))): t.text for t in found}


def test_numbers_notes_and_marks():
    diagram = Diagram(GameTree.from_sgf(KO), "1-5")
    assert diagram.notes == ["4 passes", "5 at 1"]
    written = texts(diagram)
    assert [written[place] for place in ((1, 1), (2, 1), (7, 7), (4, 4))] == ["1", "2", "3", "<b>"]
    assert (6, 6) not in written and "a at 1" in diagram.to_svg().replace("\xa0", " ")
    assert diagram.to_svg().count("<path") == 2


def test_a_later_span_starts_from_its_position_and_a_region_notes_what_lies_outside():
    diagram = Diagram(GameTree.from_sgf(KO), "3-6", "e5:a9")
    assert (
        diagram.notes == ["3 elsewhere", "4 passes", "6 elsewhere"] and texts(diagram)[1, 1] == "5"
    )
    assert Diagram(GameTree.from_sgf(KO), "1-3", "A1:B2").notes == ["1–3 elsewhere"]
    assert ">E<" in diagram.to_svg() and ">F<" not in diagram.to_svg()


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"moves": "9-12"}, "has 6 moves"), ({"moves": "all"}, "1-50"), ({"region": "A1"}, "A1:K10")],
)
def test_bad_options_are_named(options, cause):
    with pytest.raises(GoformerError, match=cause):
        Diagram(GameTree.from_sgf(KO), **options)


def test_the_command_writes_svg_and_png_and_replaces_nothing(cli, tmp_path):
    (tmp_path / "ko.sgf").write_text(KO)
    command = "diagram", tmp_path / "ko.sgf", "--moves", "1-2", "--region", "A5:E9", "-o"
    assert cli(*command, tmp_path / "a.svg")[0] == cli(*command, tmp_path / "a.png")[0] == 0
    picture = imread(tmp_path / "a.png")
    line = picture.shape[1] / 6.4
    assert picture[round(2 * line), round(1.4 * line), :3].max() < 0.2  # the black stone on A8
    assert "already exists" in cli(*command, tmp_path / "a.svg")[2]
    assert ".svg or .png" in cli(*command, tmp_path / "a.pdf")[2]
