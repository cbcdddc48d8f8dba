import subprocess
from dataclasses import replace

import numpy as np
import pytest
from helpers import GOFORMER, random_game, wait_until, write_dataset, write_games

from goformer import GoformerError, add_ownership, build_dataset, load_games, read_games, self_play
from goformer.data import load_splits
from goformer.data.labels import Labels
from goformer.data.loading import dataset_metadata, read_rows
from goformer.data.schema import from_row


def test_self_play_by_a_gtp_engine_ends_with_owners(gnugo, tmp_path):
    self_play(tmp_path / "d", games=3, size=7, engine=gnugo)
    games = list(load_games(tmp_path / "d"))
    assert len(games) == 3
    for game in games:
        assert game.passes == 2 and game.ownership.count(0) < 10
        assert float(game.result[2:]) * game.winner.sign == sum(game.ownership) - 7.5


def test_self_play_resumes_after_a_kill_and_seeds_merge(tmp_path):
    settings = {"games": 30, "size": 5, "engine": "random"}
    flags = [word for name, value in settings.items() for word in (f"--{name}", str(value))]
    journal = tmp_path / "killed.partial/games.jsonl"
    command = [*GOFORMER, "data", "selfplay", "-o", tmp_path / "killed", *flags]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        wait_until(lambda: journal.exists() and journal.stat().st_size, process)
        process.kill()
    with journal.open("a") as cut_short:
        cut_short.write('{"number": 9')
    for name, seed in ("killed", 0), ("whole", 0), ("other", 1):
        self_play(tmp_path / name, seed=seed, **settings)
    assert list(load_games(tmp_path / "killed")) == list(load_games(tmp_path / "whole"))
    assert build_dataset([tmp_path / "whole", tmp_path / "other"], tmp_path / "both").kept == 60


def test_ownership_is_added_to_counted_games_only(tmp_path, demo_games):
    source = write_games(tmp_path / "g.sgf", [demo_games[0].resigned("B"), demo_games[1]])
    add_ownership(source, tmp_path / "d", engine="patterns")
    (game,) = load_games(tmp_path / "d")
    assert replace(game, ownership=None) == list(read_games(source))[1]
    assert abs(sum(game.ownership) - 7.5 - float(game.result[2:]) * game.winner.sign) <= 4


def test_self_play_counts_by_the_rules_that_it_is_given(cli, tmp_path):
    flags = "--engine", "patterns", "--size", 5, "--games", 4, "--rules", "Japanese"
    assert cli("data", "selfplay", "-o", tmp_path / "d", *flags)[0] == 0
    differing = 0
    for game in load_games(tmp_path / "d"):
        board, owners = game.board(), np.array(game.ownership)
        dead = np.flatnonzero(board.stones.ravel() * owners < 0).tolist()
        assert game.rules.name == "japanese" and game.result == game.count(dead).result
        differing += game.result != replace(game, rules=None).count(dead).result
    assert differing


@pytest.mark.parametrize("flags", ["--komi nan", "--komi inf", "--games 0", "--rules chess"])
def test_bad_settings_are_refused_before_any_work(cli, tmp_path, flags):
    status, _, errors = cli("data", "selfplay", "-o", tmp_path / "d", *flags.split())
    assert status == 1 and flags.split()[1] in errors and not any(tmp_path.iterdir())


def test_repeated_and_lost_lines_of_the_journal_change_nothing(tmp_path, monkeypatch):
    settings = {"games": 5, "size": 5, "engine": "random"}
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("goformer.data_scripts.selfplay._store", lambda *_: 1 / 0)
        self_play(tmp_path / "d", **settings)
    journal = tmp_path / "d.partial/games.jsonl"
    lines = journal.read_text().splitlines(keepends=True)
    journal.write_text("".join(lines[n] for n in (0, 0, 2, 3, 4, 3)))
    for name in "d", "whole":
        assert self_play(tmp_path / name, **settings).read == 5
    assert list(load_games(tmp_path / "d")) == list(load_games(tmp_path / "whole"))


def test_ownership_keeps_extra_columns_and_spares_its_source(tmp_path):
    games = [replace(random_game(5, 9, seed), result="B+1.5") for seed in range(3)]
    source = write_dataset(tmp_path / "d", games, note=[game.id for game in games])
    add_ownership(source, tmp_path / "owned", size=5, engine="patterns")
    rows = list(read_rows(tmp_path / "owned"))
    assert len(rows) == 3 and all(row["note"] == row["id"] and row["ownership"] for row in rows)
    assert dataset_metadata(tmp_path / "owned")["columns"] == {"note": "about note"}
    with pytest.raises(GoformerError, match="is an input"):
        add_ownership(source, source, size=5, engine="patterns", overwrite=True)


def test_visits_make_a_player_of_ours_search(tiny_katago, tmp_path):
    runs = {"plain": ("", 1), "flag": ("", 6), "option": (",visits=6", 1)}
    for name, (option, visits) in runs.items():
        self_play(tmp_path / name, games=1, size=5, engine=f"{tiny_katago}{option}", visits=visits)
    plain, flag, option = (next(iter(load_games(tmp_path / name))) for name in runs)
    assert flag == option and flag.moves != plain.moves


@pytest.mark.parametrize("given", [{"visits": 5}, {"network": "net.bin"}])
def test_a_setting_that_the_engine_would_ignore_is_refused(tmp_path, given):
    with pytest.raises(GoformerError, match=min(given)):
        self_play(tmp_path / "d", engine="gtp:any", **given)


def test_a_search_is_kept_as_labels_beside_the_result(tmp_path):
    self_play(tmp_path / "d", games=12, size=5, engine="darkforest-plus", visits=4, workers=1)
    at_the_end = []  # before it, the network may misjudge so small a board
    for row in read_rows(tmp_path / "d"):
        game, labels = from_row(row), Labels.from_row(row)
        assert game.passes >= 2 and game.margin == sum(game.ownership) - 7.5
        for count, chances in zip(labels.counts, labels.probabilities, strict=True):
            assert game.upto(count).board().legal_mask()[chances > 0].all()
        if labels.counts[-1] >= len(game.moves) - game.passes:
            at_the_end.append(labels.black_leads[-1] * game.margin)
    assert at_the_end and min(at_the_end) > 0


def test_varied_games_differ_in_size_rules_komi_and_handicap(tmp_path):
    self_play(tmp_path / "d", games=40, size=[5, 7], engine="random", varied=True, workers=1)
    games = list(load_games(tmp_path / "d"))
    for name in "size", "rules", "komi", "handicap":
        assert len({getattr(game, name) for game in games}) > 1


def test_a_searching_engine_keeps_its_temperature(tmp_path):
    def share_of_best_moves(options):
        folder, engine = tmp_path / options, f"darkforest-plus,visits=4,{options}"
        self_play(folder, games=4, size=5, engine=engine, workers=1, progress=False)
        best = []
        for row in load_splits(folder)["train"]:
            labels, moves = Labels.from_row(row), from_row(row).moves
            pairs = zip(labels.counts, labels.probabilities, strict=True)
            best += [moves[count].point == chances.argmax() for count, chances in pairs]
        return sum(best) / len(best)

    assert share_of_best_moves("temperature=100") < 0.4 < 0.6 < share_of_best_moves("top_k=1")
