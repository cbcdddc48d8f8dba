import pytest
from transformers import pipeline

import goformer

EDITED = "(;SZ[9];B[aa];W[bb];AE[aa]AW[dd];B[cc])"


@pytest.mark.parametrize("kind", ["katago", "darkforest_plus"])
def test_networks_that_judge_rank_moves_and_follow_edits(kind, tiny_katago, tmp_path):
    goformer.register()
    if kind == "katago":
        goformer.export_model(tiny_katago, tmp_path / "m")
    else:
        goformer.DarkforestPlusModel(goformer.DarkforestPlusConfig()).save_pretrained(
            tmp_path / "m"
        )
    ranked = pipeline("go-move", str(tmp_path / "m"))(EDITED, top_k=None)
    expected = goformer.load_player(tmp_path / "m").suggest(next(goformer.parse_games(EDITED)))
    found = {each["move"]: each["probability"] for each in ranked}
    assert found == pytest.approx({each.move: each.probability for each in expected}, abs=1e-4)
    assert "A9" in found and "D6" not in found


def test_territory_follows_edits():
    goformer.register()
    stones = pipeline("go-territory", goformer.checkpoint("ising-9"))(EDITED)["stones"]
    assert [stones[line][line] for line in range(4)] == [0, -1, 1, -1]


def test_a_list_of_moves_is_one_position_and_a_judge_judges_it():
    goformer.register()
    go, game = pipeline("go-move"), goformer.Game(size=9, komi=3).play("E5", "pass", "C3")
    found = go(["e5", "pass", "C3"], size=9, komi=3)
    assert found == go([["B", "E5"], ["W", "pass"], ["B", "C3"]], size=9, komi=3) == go(game)
    assert go([game.to_sgf(), game]) == [found, found] and len(go([])) == 5
    judged = goformer.load_player("darkforest-plus").judge(game)
    assert found[0]["black_lead"] == pytest.approx(judged.black_lead, abs=0.01)
    assert found[0]["ownership"][4] == pytest.approx(judged.ownership[4], abs=0.01)
    for moves, cause in (["E5", "E5"], "move 2 .* occupied"), (["E5", 7], "move 2: 7 is not"):
        with pytest.raises(goformer.GoformerError, match=cause):
            go(moves)
