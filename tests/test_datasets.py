import json
import subprocess
import sys
from dataclasses import replace

import datasets
import pytest
from helpers import DEMO_GAMES, GOFORMER, MADE, ROOT, random_game, wait_until

from goformer import (
    Game,
    GameFilter,
    GoformerError,
    add_ownership,
    build_dataset,
    load_games,
    read_games,
    self_play,
)
from goformer.data import from_row, split_of
from goformer.data.loading import dataset_metadata, read_rows
from goformer.data_scripts.katago import KataGo


def write(path, games):
    path.write_text("".join(game.to_sgf() for game in games), encoding="utf-8")
    return path


def test_counts_add_up_and_rejections_are_listed(cli, tmp_path):
    status, output, _ = cli("data", "build", MADE, "-o", tmp_path / "d", "--size", 19, "--json")
    report = json.loads(output)
    assert (status, report["read"], report["filtered"], report["rejected"]) == (0, 39, 1, 7)
    assert report["kept"] + report["duplicate"] == 31
    assert report["kept"] == len({game.id for game in load_games(tmp_path / "d")}) == 4
    listed = list(map(json.loads, (tmp_path / "d/rejected.jsonl").read_text().splitlines()))
    assert {entry["source"] for entry in listed} == {f"made/{p.name}" for p in MADE.glob("bad-*")}
    assert sum(report["rejected_by_cause"].values()) == 7


@pytest.mark.parametrize("streaming", [False, True])
def test_the_datasets_library_opens_it(tmp_path, demo_games, streaming):
    build_dataset(DEMO_GAMES, tmp_path / "d")
    splits = datasets.load_dataset(str(tmp_path / "d"), streaming=streaming)
    rows = [(split, row) for split in ("train", "validation", "test") for row in splits[split]]
    assert {from_row(row) for _, row in rows} == set(demo_games)
    for split, row in rows:
        assert (split, row["text"]) == (split_of(row["id"]), from_row(row).to_pgn())


def test_turned_games_and_trailing_passes_are_duplicates(tmp_path):
    game = random_game(9, 20, seed=0)
    copies = [game, game.transformed(5), game.play("pass", "pass"), game.upto(19)]
    report = build_dataset(write(tmp_path / "g.sgf", copies), tmp_path / "d")
    assert (report.kept, report.duplicate) == (2, 2)


def test_ids_and_splits_never_change():
    game = Game(setup_black=(60, 72)).play("D4", "pass", "Q4")
    assert (game.id, split_of(game.id)) == ("958c83b4ad689b5ff05adda4a55d8b45", "train")
    splits = [split_of(f"{number:08x}") for number in range(100)]
    assert [splits.count(split) for split in ("train", "validation", "test")] == [96, 2, 2]


@pytest.mark.parametrize(
    ("bounds", "kept"),
    [
        ({"min_rank": "5d"}, True),
        ({"min_rank": "6d"}, False),
        ({"max_rank": "9d"}, False),
        ({"since": "2010", "until": "2010"}, True),
        ({"since": "2010-06-16"}, False),
        ({"until": "2010-05"}, False),
        ({"max_handicap": 0}, False),
        ({"min_handicap": 2, "min_moves": 10, "max_moves": 10}, True),
        ({"min_moves": 11}, False),
        ({"player": "ann"}, True),
        ({"player": "an"}, False),
        ({"size": 19}, False),
    ],
)
def test_filters(bounds, kept):
    game = random_game(9, 10, seed=0, handicap=2)
    game = replace(game, black="Ann", black_rank="5d", white_rank="1p", date="2010-06-15")
    assert GameFilter(**bounds)(game) == kept


def test_parts_merge_into_the_whole_and_keep_their_credits(tmp_path, demo_games):
    for name, games in ("a", demo_games[:120]), ("b", demo_games[100:]):
        build_dataset(write(tmp_path / f"{name}.sgf", games), tmp_path / name, credit=f"By {name}")
    report = build_dataset([tmp_path / "a", tmp_path / "b"], tmp_path / "all")
    assert (report.kept, report.duplicate) == (200, 20)
    assert set(load_games(tmp_path / "all")) == set(demo_games)
    assert dataset_metadata(tmp_path / "all")["credits"] == ["By a", "By b"]


def test_a_killed_build_looks_unfinished_and_resumes_to_the_same_dataset(tmp_path):
    import zipfile

    with zipfile.ZipFile(tmp_path / "many.zip", "w") as archive:
        for n in range(22_000):
            a, b, c, d = (chr(ord("a") + n // 19**place % 19) for place in range(4))
            archive.writestr(f"{n}.sgf", f"(;B[{a}{b}];W[{c}{d}];B[cq])")
    command = [*GOFORMER, "data", "build", "many.zip", "-o", "killed", "--workers", "2"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL) as process:
        wait_until((tmp_path / "killed.partial/state.json").exists, process)
        process.kill()
    assert not (tmp_path / "killed").exists()
    with pytest.raises(GoformerError, match="unfinished"):
        load_games(tmp_path / "killed")
    with pytest.raises(GoformerError, match="other settings"):
        build_dataset(tmp_path / "many.zip", tmp_path / "killed", keep=GameFilter(size=9))

    reports = [
        build_dataset(tmp_path / "many.zip", tmp_path / n, workers=1) for n in ("killed", "whole")
    ]
    assert reports[0] == reports[1] and reports[0].rejected > 0
    assert list(read_rows(tmp_path / "killed")) == list(read_rows(tmp_path / "whole"))
    assert len({(tmp_path / n / "rejected.jsonl").read_text() for n in ("killed", "whole")}) == 1
    assert not (tmp_path / "killed.partial").exists()


def test_output_is_replaced_only_when_asked_and_only_by_a_whole_dataset(tmp_path):
    build_dataset(MADE / "plain.sgf", tmp_path / "d")
    with pytest.raises(GoformerError, match="already exists"):
        build_dataset(MADE / "collection.sgf", tmp_path / "d")
    with pytest.raises(GoformerError, match=r"no game was kept.*bad-empty"):
        build_dataset(MADE / "bad-empty.sgf", tmp_path / "d", overwrite=True)
    with pytest.raises(GoformerError, match="not a dataset"):
        build_dataset(MADE / "plain.sgf", tmp_path, overwrite=True)
    assert len(list(load_games(tmp_path / "d"))) == 1
    assert build_dataset(MADE / "collection.sgf", tmp_path / "d", overwrite=True).kept == 2


def test_a_newer_format_is_refused(tmp_path):
    build_dataset(MADE / "plain.sgf", tmp_path / "d")
    card = tmp_path / "d/README.md"
    card.write_text(card.read_text().replace("format_version: 1", "format_version: 2"))
    with pytest.raises(GoformerError, match="format 2"):
        load_games(tmp_path / "d")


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
    source = write(tmp_path / "g.sgf", [demo_games[0].resigned("B"), demo_games[1]])
    add_ownership(source, tmp_path / "d", engine="patterns")
    (game,) = load_games(tmp_path / "d")
    assert replace(game, ownership=None) == list(read_games(source))[1]
    assert abs(sum(game.ownership) - 7.5 - float(game.result[2:]) * game.winner.sign) <= 4


def test_katago_is_asked_and_read_in_our_coordinates(tmp_path):
    program = tmp_path / "katago"
    program.write_text(f"#!{sys.executable}\n{(ROOT / 'tests/support/fake_katago.py').read_text()}")
    program.chmod(0o755)
    engine = KataGo(3, executable=program, network=program)
    seen = engine.analyze(Game(size=3, setup_black=(0,)).play("C1"))
    engine.close()
    assert seen.ownership.tolist() == [[1, 0, 0], [0, 0, 0], [0, 0, -1]]
    assert seen.policy.tolist() == [0, *[1 / 8] * 7, 0, 1 / 8]


def test_a_missing_engine_says_how_to_install_it(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("KATAGO", str(tmp_path / "absent"))
    status, _, errors = cli("data", "selfplay", "-o", tmp_path / "d")
    assert status == 1 and "conda-forge" in errors
    assert list(tmp_path.iterdir()) == []


def test_a_rebuilt_dataset_is_not_served_from_the_cache(tmp_path):
    for winner in "BW":
        (tmp_path / "game.sgf").write_text(f"(;SZ[9]RE[{winner}+R];B[aa];W[cc])")
        build_dataset(tmp_path / "game.sgf", tmp_path / "d", overwrite=True)
        assert datasets.load_dataset(str(tmp_path / "d"))["train"][0]["winner"] == winner
