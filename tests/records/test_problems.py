import pytest

from goformer import GameTree, RecordError, evaluate
from goformer.records.problems import problems_in, read_problems, with_right_line
from goformer.rules import to_vertex

SETUP = "(;SZ[9]AB[ee]AW[ff]C[Find the correct move]{})"


def answers(problem):
    return "".join(sorted(to_vertex(point, problem.game.size)[0] for point in problem.answers))


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("(;B[aa];W[ab])(;B[ba])", "A"),
        ("(;B[aa];W[ab]C[WRONG])(;B[ba];W[bb];B[bc]C[RIGHT])(;B[ca]C[Correct!])", "BC"),
        ("(;B[aa]BM[1])(;B[ba])(;B[ca]TE[1])", "C"),
        ("(;B[aa]C[Incorrect.])(;B[ba])", "B"),
        ("(;B[aa]C[This is not correct])(;B[ba]C[The right side is big])(;B[ca]C[Right.])", "C"),
        ("(;B[aa];W[ab](;B[ac]C[Wrong])(;B[ad]C[RIGHT]))(;B[ba])", "A"),
        ("(;B[aa];W[ab]BM[1])(;B[ba];W[bb]TE[1])", "A"),
        (";C[Black to play](;B[aa]C[失败])(;B[ba]C[正解])", "B"),
    ],
)
def test_marks(lines, expected):
    tree = GameTree.from_sgf(SETUP.format(lines))
    (problem,) = problems_in(tree)
    assert answers(problem) == expected and problem.game.turn == "B" and not problem.game.moves
    learned = with_right_line(tree.game(), iter([tree]))
    assert to_vertex(learned.moves[0].point, 9)[0] == expected[0]


def test_problems_side_by_side_and_those_without_an_answer():
    tree = GameTree.from_sgf("(;SZ[9](;AB[ee]AW[ff];W[aa])(;AB[dd]AW[cc];B[ba]))")
    assert [(p.game.turn, answers(p)) for p in problems_in(tree)] == [("W", "A"), ("B", "B")]
    for lines, cause in ("", "no answer"), (";B[aa]C[WRONG]", "marked as wrong"):
        with pytest.raises(RecordError, match=cause):
            problems_in(GameTree.from_sgf(SETUP.format(lines)))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_json_lines(tmp_path, encoding):
    file, good = (
        tmp_path / "p.jsonl",
        '{"moves": ["E5"], "answers": ["c3", "G7"], "size": 9}\r\n\r\n',
    )
    file.write_text(good, encoding)
    (problem,) = read_problems(file)
    assert (problem.game.turn, answers(problem)) == ("W", "CG")
    for bad, cause in (
        ("{", "Expecting"),
        (good.replace("size", "board"), "board is not"),
        ("[]", "such as"),
    ):
        file.write_text(good + bad, encoding)
        with pytest.raises(RecordError, match=f"line 3: .*{cause}"):
            list(read_problems(file))


def test_eval_scores_the_right_line(tmp_path):
    (tmp_path / "marked.sgf").write_text(SETUP.format("(;B[aa]C[WRONG])(;B[fe]C[RIGHT])"))
    (tmp_path / "plain.sgf").write_text(SETUP.format(";B[fe]"))
    marked, plain = (evaluate("patterns", tmp_path / f"{n}.sgf") for n in ("marked", "plain"))
    assert marked == plain
