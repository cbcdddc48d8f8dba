"""Datasets with final ownership: an engine's own games, or counted games that it finishes."""

import itertools
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
from tqdm.auto import tqdm

from goformer._support.checks import check_counts, check_finite
from goformer._support.commands import command_line
from goformer._support.files import StrPath
from goformer._support.hub import parse_hub_id
from goformer._support.jobs import CONTENTS, Job
from goformer._support.journal import Entry, Journal
from goformer.data import load_games
from goformer.data.loading import dataset_folder, is_dataset, read_tables
from goformer.data.schema import SCHEMA, rules_name, to_row
from goformer.data_scripts._columns import with_extra_columns_by_id
from goformer.data_scripts.finishing import Engine, final_ownership, play_game, start_engine
from goformer.data_scripts.sources import inherited_columns, inherited_credits
from goformer.data_scripts.writer import BuildReport, DatasetWriter, open_writer
from goformer.records import Game
from goformer.rules import Rules
from goformer.rules.coordinates import check_size

T = TypeVar("T")
_GAMES_PER_SHARD = 10_000


def self_play(
    output: StrPath,
    *,
    games: int = 100,
    size: int = 9,
    komi: float = 7.5,
    rules: Rules | str | None = None,
    seed: int = 0,
    engine: str = "katago",
    network: StrPath | None = None,
    visits: int = 1,
    overwrite: bool = False,
    progress: bool = True,
) -> BuildReport:
    """Write a dataset of varied games that `engine` plays to the end against itself.

    An interrupted run resumes when repeated. Runs with other seeds merge by `build_dataset`.

    Args:
        rules: those to play and count by; by default Chinese.
        engine: `katago`, or any PLAYER, such as `gtp:gnugo --mode gtp`.
        network: KataGo's network file.
        visits: more than one makes KataGo, or a player of ours, search that far for each move.
    """
    check_size(size)
    check_counts(1, games=games, visits=visits)
    check_counts(0, seed=seed)
    check_finite(komi=komi)
    named = rules_name(rules)
    job = {"size": size, "komi": komi, "seed": seed, "engine": engine, "visits": visits}
    job |= {"network": os.fspath(network) if network else None, "rules": named}
    with (
        closing(start_engine(engine, size, network, visits)) as player,
        open_writer(output, job | _depends_on(player), overwrite) as writer,
    ):

        def play(number: int) -> Game:
            rng = np.random.default_rng([seed, number])
            return play_game(player, size, komi, rng, Rules.named(named) if named else None)

        about: dict[str, Any] = {
            "black": player.name,
            "white": player.name,
            "source": f"selfplay-{seed}",
        }
        for shard in _make(writer, range(games), play, games, progress):
            _store(writer, _rows(replace(game, **about) for game in shard))
        command = command_line(["data", "selfplay", "-o", Path(output)], job | {"games": games})
        return writer.finish(command, [f"Games and ownership by {player.credit}."], None)


def add_ownership(
    source: StrPath,
    output: StrPath,
    *,
    games: int | None = None,
    size: int = 19,
    split: str | None = None,
    engine: str = "katago",
    network: StrPath | None = None,
    visits: int = 1,
    overwrite: bool = False,
    progress: bool = True,
) -> BuildReport:
    """Write up to `games` of the counted games in a dataset or in records, with ownership.

    The engine fills the last points and names the dead stones. The games keep their moves, and so
    their ids and splits, and their extra columns. Games that were resigned, have edits, or are not
    of `size` are left out.
    """
    check_size(size)
    check_counts(1, games=games, visits=visits)
    job = {"size": size, "split": split, "engine": engine, "visits": visits}
    job["network"] = os.fspath(network) if network else None
    name = os.fspath(source)
    is_ours = is_dataset(Path(name)) or parse_hub_id(name)
    with (
        closing(start_engine(engine, size, network, visits)) as player,
        open_writer(output, job | _depends_on(player), overwrite, sources=[name]) as writer,
    ):

        def label(game: Game) -> Game:
            unfinished = game.upto(len(game.moves) - game.passes)  # neutral points may be left
            if game.scoring_rules.scoring == "territory":  # which gives no reason to fill them
                unfinished = replace(unfinished, rules=None)
            owners = final_ownership(unfinished, player, np.random.default_rng(0))[1]
            return replace(game, ownership=owners)

        whole = (game.before_lifting() for game in load_games(source, split))
        counted = (g for g in whole if g.size == size and _was_counted(g) and not g.edits)
        for shard in _make(writer, itertools.islice(counted, games), label, games, progress):
            rows = _rows(shard)
            if is_ours:
                folder = dataset_folder(name, [f"data/{split or '*'}-*"])
                rows = with_extra_columns_by_id(rows, read_tables(folder, split))
            _store(writer, rows)
        words = ["data", "ownership", name, "-o", Path(output)]
        credits = [*inherited_credits([name]), f"Ownership is model-labelled, by {player.credit}."]
        command = command_line(words, job | {"games": games})
        return writer.finish(command, credits, None, inherited_columns([name]))


def _depends_on(engine: Engine) -> Job:
    return {CONTENTS: {f"the engine {engine.name}": engine.identity}}


def _was_counted(game: Game) -> bool:
    return game.result == "0" or bool(game.winner and game.result and game.result[2:3].isdigit())


def _make(
    writer: DatasetWriter,
    tasks: Iterable[T],
    make: Callable[[T], Game],
    total: int | None,
    progress: bool,
) -> Iterator[list[Game]]:
    """Games are slow to make, so each goes to a journal at once. Yields the unwritten shards."""
    journal = Journal(writer.workspace / "games.jsonl", _number)
    done = {entry["number"] for entry in journal}
    rest = ((number, task) for number, task in enumerate(tasks) if number not in done)
    for number, task in tqdm(
        rest, total=total, initial=len(done), disable=not progress, leave=False
    ):
        journal.append({"number": number, "game": make(task).to_dict()})
    entries = itertools.islice(_in_order(journal), writer.position, total)
    while shard := list(itertools.islice(entries, _GAMES_PER_SHARD)):
        yield [Game.from_dict(entry["game"]) for entry in shard]


def _number(entry: Entry) -> int:
    Game.from_dict(dict(entry["game"]))
    return int(entry["number"])


def _in_order(journal: Journal) -> Iterator[Entry]:
    """A game that was made again, after its line was lost, stands late in the journal."""
    early, wanted = {}, 0
    for entry in journal:
        early[entry["number"]] = entry
        while wanted in early:
            yield early.pop(wanted)
            wanted += 1


def _rows(games: Iterable[Game]) -> pa.Table:
    return pa.Table.from_pylist(list(map(to_row, games)), SCHEMA)


def _store(writer: DatasetWriter, rows: pa.Table) -> None:
    writer.add(rows)
    writer.commit(writer.position + len(rows))
