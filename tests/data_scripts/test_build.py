import json
import subprocess

import pytest
from helpers import (
    GOFORMER,
    MADE,
    RELEASE,
    random_game,
    wait_until,
    write_games,
)

from goformer import (
    GameFilter,
    GoformerError,
    build_dataset,
    load_games,
)
from goformer.data.loading import dataset_metadata, read_rows


def test_counts_add_up_and_rejections_are_listed(cli, tmp_path):
    status, output, errors = cli(
        "data", "build", MADE, "-o", tmp_path / "d", "--size", 19, "--json"
    )
    report = json.loads(output)
    assert (status, report["read"], report["filtered"], report["rejected"]) == (0, 39, 1, 7)
    assert report["kept"] + report["duplicate"] == 31
    assert report["kept"] == len({game.id for game in load_games(tmp_path / "d")}) == 4
    listed = list(map(json.loads, (tmp_path / "d/rejected.jsonl").read_text().splitlines()))
    assert {entry["source"] for entry in listed} == {f"made/{p.name}" for p in MADE.glob("bad-*")}
    assert report["skipped_files"] == 1 and "skipped made/expected.json" in errors
    assert sum(report["rejected_by_cause"].values()) == 7


def test_turned_games_and_trailing_passes_are_duplicates(tmp_path):
    game = random_game(9, 20, seed=0)
    copies = [game, game.transformed(5), game.play("pass", "pass"), game.upto(19)]
    report = build_dataset(write_games(tmp_path / "g.sgf", copies), tmp_path / "d")
    assert (report.kept, report.duplicate) == (2, 2)


def test_parts_merge_into_the_whole_and_keep_their_credits(tmp_path, demo_games):
    for name, games in ("a", demo_games[:120]), ("b", demo_games[100:]):
        build_dataset(
            write_games(tmp_path / f"{name}.sgf", games), tmp_path / name, credit=f"By {name}"
        )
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


def test_rules_are_kept_and_an_edited_game_is_left_out(tmp_path):
    (tmp_path / "g.sgf").write_text("(;SZ[9]RU[Japanese];B[cc])(;SZ[9];B[dd];AW[ee];W[ff])")
    report = build_dataset([tmp_path / "g.sgf", RELEASE / "dataset"], tmp_path / "d", workers=1)
    assert (report.kept, report.rejected_by_cause) == (83, {"edited position": 1})
    assert "after move 1" in (tmp_path / "d/rejected.jsonl").read_text()
    assert [game.rules.name for game in load_games(tmp_path / "d") if game.rules] == ["japanese"]


def test_a_licence_is_spelled_as_on_the_hub(tmp_path):
    build_dataset(MADE / "plain.sgf", tmp_path / "d", license=" CC BY 4.0")
    assert "\nlicense: cc-by-4.0\n" in (tmp_path / "d/README.md").read_text()


def test_a_problem_teaches_its_right_line(tmp_path):
    problem = "(;SZ[9]AB[ee]AW[ff](;B[aa];W[ab]C[WRONG])(;B[{}];W[bb]C[RIGHT]))"
    records = problem.format("ba"), "(;SZ[9];B[cc])", problem.format("ee"), problem.format("ca")
    (tmp_path / "all.sgf").write_text("".join(records))
    report = build_dataset(tmp_path / "all.sgf", tmp_path / "d", workers=1)
    found = {game.source: game.to_dict()["moves"][0][1] for game in load_games(tmp_path / "d")}
    assert found == {"all.sgf#1": "B9", "all.sgf#2": "C7", "all.sgf#4": "C9"}
    assert report.rejected == 1
