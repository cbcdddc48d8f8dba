import gzip
from dataclasses import replace

import numpy as np
import onnxruntime
import pytest
import torch
from helpers import position, random_game
from katago_files import raw_output, start_katago, write_network
from transformers import AutoFeatureExtractor, AutoModel

import goformer
from goformer import Game, KataGoFeatureExtractor, KataGoModel, Rules, load_model, load_player
from goformer.errors import ModelError
from goformer.testing import check_player

RULES = ("chinese", "japanese", "aga", "new-zealand", "tromp-taylor")
# Black has sent two stones and White has taken them, so taking one back would repeat the board.
SENDING_TWO = position(". O . X .  X O O X .  X X X X .  . . . . .  . . . . .", turn="B")


def varied_positions(demo_games):
    """Random games fill the board with ladders, kos, suicides and groups that cannot die."""
    for seed in range(40):
        size, rules = (5, 7, 9, 13)[seed % 4], Rules.named(RULES[seed % 5])
        game = random_game(size, 0, seed, handicap=3 * (seed % 3 == 0))
        game, rng = replace(game, komi=seed / 2 - 6, rules=rules), np.random.default_rng(seed)
        for _ in range(int(rng.integers(2 * size**2))):
            legal = np.flatnonzero(game.board().legal_mask()[:-1])
            if len(legal) == 0:
                break
            game = game.play(int(rng.choice(legal)))
        yield game.play("pass") if seed % 7 == 0 else game
    for number, game in enumerate(demo_games[:10]):
        yield game.upto(min(40 + 30 * number, len(game.moves) - 2))
    for rules in RULES:
        yield replace(SENDING_TWO, rules=Rules.named(rules)).play("E1", "pass", "A5")


@pytest.fixture(scope="module")
def positions(demo_games):
    return list(varied_positions(demo_games))


@pytest.mark.parametrize("version", [8, 14, 15, 16])
def test_outputs_are_those_of_katagos_program(version, katago, positions, tmp_path):
    file = write_network(tmp_path / "net.bin.gz", version)
    runners = load_player(str(file)).policy, load_player(KataGoModel.from_katago(file)).policy
    by_size = sorted(positions[:: 1 if version == 8 else 5], key=lambda game: game.size)
    with start_katago(katago, file, tmp_path) as program:
        for game in by_size:
            chances, win_rate, lead, owners = raw_output(program, game)
            for runner in runners:
                seen = runner.evaluate([game])
                ours = seen.probabilities[0] * game.board().legal_mask()
                assert ours / ours.sum() == pytest.approx(chances, abs=2e-5), game.to_sgf()
                assert seen.black_win_rates[0] == pytest.approx(win_rate, abs=1e-4)
                assert seen.black_leads[0] == pytest.approx(lead, abs=0.01)
                assert seen.ownership[0] == pytest.approx(owners, abs=1e-4)


def test_a_network_that_imitates_ranks_agrees_with_the_program(
    katago, tiny_katago, positions, tmp_path
):
    file = write_network(tmp_path / "human.bin.gz", 15, human=True)
    saved = goformer.export_model(file, tmp_path / "saved")
    with start_katago(katago, tiny_katago, tmp_path, "-human-model", str(file)) as program:
        for profile, rank, ranks in (
            ("12k", "12k", {"black_rank": "3d"}),
            ("20k_2d", None, {"black_rank": "25k", "white_rank": "2d"}),
            ("9d", None, {}),
        ):
            program.send(f"kata-set-param humanSLProfile rank_{profile}")
            players = [load_player(each, rank=rank) for each in (file, saved, load_model(saved))]
            for game in positions[1:30:9]:
                expected = raw_output(program, game, "kata-raw-human-nn 0")[0]
                for player in players:
                    ours = player.evaluate([replace(game, **ranks)]).probabilities[0]
                    ours *= game.board().legal_mask()
                    assert ours / ours.sum() == pytest.approx(expected, abs=2e-5)
    with pytest.raises(goformer.GoformerError, match="from 20k to 9d"):
        load_player(f"{file},rank=21k")
    with pytest.raises(ModelError, match="imitate people"):
        load_player(f"{tiny_katago},rank=5k")


@pytest.mark.parametrize("seed", [0, 1])
def test_a_transformer_is_the_same_by_torch_and_as_a_graph(seed, positions, tmp_path):
    """conda-forge's KataGo cannot run these: `benchmarks/katago.py` compares them with 1.17."""
    file = write_network(tmp_path / "net.bin.gz", 17, seed)
    saved = goformer.export_model(file, tmp_path / "saved")
    for game in positions[::9]:
        first, *others = (load_player(m).evaluate([game]) for m in (file, saved, load_model(saved)))
        for other in others:
            assert other.probabilities == pytest.approx(first.probabilities, abs=1e-5)
            assert other.ownership == pytest.approx(first.ownership, abs=1e-4)


def test_a_transformer_that_imitates_ranks_is_fine_tuned(dataset, tmp_path):
    file = write_network(tmp_path / "net.bin.gz", 17, human=True)
    options = {"max_steps": 2, "max_eval_games": 1, "use_cpu": True, "learning_rate": 0.01}
    goformer.train("katago", dataset=dataset, output_dir=tmp_path / "m", init_from=file, **options)
    before, after = (load_model(each).state_dict() for each in (file, tmp_path / "m"))
    for name in "blocks.2.turns", "blocks.3.gate.weight", "stem_players.0.weight":
        assert not torch.equal(before[name], after[name])
    assert load_player(f"{tmp_path / 'm'},rank=3k").suggest(Game(size=5))


def test_every_form_of_file_gives_the_same_weights(tmp_path):
    names = "a.bin.gz", "b.txt.gz", "c.bin", "d.txt"
    first, *others = (load_model(write_network(tmp_path / name, 15)).state_dict() for name in names)
    for other in others:
        torch.testing.assert_close(other, first)


def test_it_saves_and_loads_as_any_other_model(tiny_katago, tmp_path):
    game = random_game(9, 30, seed=1)
    expected = load_player(str(tiny_katago)).judge(game)
    folder = goformer.export_model(tiny_katago, tmp_path / "saved")
    assert load_player(folder).judge(game) == expected
    goformer.register()
    inputs = AutoFeatureExtractor.from_pretrained(folder)(game, return_tensors="pt")
    for trusted in False, True:
        lead = AutoModel.from_pretrained(folder, trust_remote_code=trusted)(**inputs).lead
        assert lead.item() == pytest.approx(expected.lead(game.turn), abs=1e-3)
    assert "goformer" not in "".join(
        line
        for line in (folder / "modeling_katago.py").open()
        if line.startswith(("from", "import"))
    )


def test_a_network_file_is_a_player(tiny_katago):
    for options in "", ",visits=8", ",precision=int8":
        check_player(load_player(f"{tiny_katago}{options}"), size=7)


def test_export_writes_onnx_for_any_size(tiny_katago, cli, tmp_path):
    assert cli("export", tiny_katago, "-o", tmp_path / "net.onnx")[0] == 0
    session = onnxruntime.InferenceSession(tmp_path / "net.onnx")
    model = KataGoModel.from_katago(tiny_katago)
    meanings = session.get_modelmeta().custom_metadata_map
    assert {each.name for each in session.get_inputs() + session.get_outputs()} == {*meanings}
    for size in 5, 19:
        inputs = KataGoFeatureExtractor()([random_game(size, 20, seed) for seed in range(3)])
        expected = model(**{name: torch.from_numpy(array) for name, array in inputs.items()})
        for output, found in zip(
            session.get_outputs(), session.run(None, dict(inputs)), strict=True
        ):
            assert found == pytest.approx(expected[output.name].detach().numpy(), abs=1e-3)


def damaged(tmp_path):
    whole = write_network(tmp_path / "whole.bin").read_bytes()
    start = whole.index(b"@BIN@") + 5
    return {
        "empty": (b"", "is empty"),
        "cut-archive": (gzip.compress(whole)[:3000], "cut short"),
        "cut-inside": (gzip.compress(whole[:-30]), "cut short"),
        "web-page": (b"<html>Not found</html>", "not a KataGo network"),
        "leela": (gzip.compress(b"1\n0.25 -0.5 0.125\n"), "not a KataGo network"),
        "old": (gzip.compress(whole.replace(b"\n8\n", b"\n5\n", 1)), "version 5"),
        "new": (gzip.compress(whole.replace(b"\n8\n", b"\n18\n", 1)), "version 18"),
        "blocks": (gzip.compress(whole.replace(b"ordinary", b"attention")), "attention_block"),
        "sizes": (gzip.compress(whole.replace(b"matmul\n19\n8", b"matmul\n19\n9")), "not 8"),
        "nan": (gzip.compress(whole[:start] + b"\xff" * 4 + whole[start + 4 :]), "not finite"),
    }


def test_a_bad_file_gets_one_line(cli, tmp_path):
    for name, (content, cause) in damaged(tmp_path).items():
        file = tmp_path / f"{name}.bin.gz"
        file.write_bytes(content)
        status, _, errors = cli("judge", file, "--text", "1. Dp")
        assert status == 1 and errors.count("\n") == 1 and file.name in errors and cause in errors
        with pytest.raises(ModelError, match=cause):
            KataGoModel.from_katago(file)
    assert "no such file" in cli("judge", "nets/missing.bin.gz", "--text", "1. Dp")[2]


@pytest.mark.parametrize(
    ("written", "name"), [("a.bin.gz", "net.bin (1).gz"), ("a.txt", "net"), ("a.bin", "b.bin.gz")]
)
def test_a_network_is_known_by_its_content(tmp_path, written, name):
    file = write_network(tmp_path / written)
    expected = load_player(file).judge(Game(size=5))
    assert load_player(str(file.rename(tmp_path / name))).judge(Game(size=5)) == expected
