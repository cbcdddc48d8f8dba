"""Datasets with final ownership: an engine's own games, or counted games that it finishes."""

import base64
import itertools
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import pyarrow as pa
from tqdm.auto import tqdm

from goformer._support.checks import check_counts, check_finite
from goformer._support.commands import command_line
from goformer._support.files import StrPath
from goformer._support.hub import parse_hub_id
from goformer._support.jobs import CONTENTS, Job
from goformer._support.journal import Entry, Journal
from goformer._support.workers import ordered_map
from goformer.data import load_games
from goformer.data.labels import LABEL_MEANINGS
from goformer.data.loading import dataset_folder, is_dataset, read_tables
from goformer.data.schema import rules_name
from goformer.data_scripts.columns import with_extra_columns_by_id
from goformer.data_scripts.playing import Engine, Games, rows_of
from goformer.data_scripts.sources import inherited_columns, inherited_credits
from goformer.data_scripts.writer import BuildReport, DatasetWriter, open_writer
from goformer.errors import GoformerError
from goformer.players.together import Pairing, play_together
from goformer.players.workers import default_workers
from goformer.records import Game
from goformer.rules import Rules
from goformer.rules.coordinates import check_size

_GAMES_PER_SHARD = 2000
_OWNERS = "label_ownership"  # bytes, which JSON cannot hold


def self_play(
    output: StrPath,
    *,
    games: int = 100,
    size: int | Sequence[int] = 9,
    komi: float = 7.5,
    rules: Rules | str | None = None,
    seed: int = 0,
    engine: str = "katago",
    network: StrPath | None = None,
    visits: int = 1,
    varied: bool = False,
    workers: int | None = None,
    overwrite: bool = False,
    progress: bool = True,
) -> BuildReport:
    """Write a dataset of games that `engine` plays to the end against itself.

    An interrupted run resumes when repeated. Runs with other seeds merge by `build_dataset`.

    Args:
        size: several take turns.
        rules: those to play and count by; by default Chinese.
        engine: `katago`, or any PLAYER, such as `gtp:gnugo --mode gtp`.
        network: KataGo's network file.
        visits: more than one makes KataGo, or a player of ours, search that far for each move.
            The rows then keep what our search found, as labels.
        varied: draw each game's rules, komi and handicap, and play some games weakly.
        workers: processes to use; by default one a core, or one a GPU if the engine runs there.
    """
    sizes = (size,) if isinstance(size, int) else tuple(size)
    for each in sizes or (0,):
        check_size(each)
    check_counts(1, games=games, visits=visits, workers=workers)
    check_counts(0, seed=seed)
    check_finite(komi=komi)
    if varied and (rules or komi != Games.komi):
        raise GoformerError("varied games draw their own rules and komi")
    plan = Games(sizes=sizes, komi=komi, rules=rules_name(rules), seed=seed, varied=varied)
    job: Job = {"size": sizes if sizes[1:] else sizes[0], "komi": komi, "seed": seed}
    job |= {"engine": engine, "visits": visits, "network": os.fspath(network) if network else None}
    job |= {"rules": plan.rules, "varied": varied or None}
    settings = engine, sizes, job["network"], visits
    try:
        started = _engine(*settings)
        workers = workers or default_workers([] if engine == "katago" else [engine])
        at_once = max(1, min(plan.seated(started.player).games_at_once, games // workers))
        with open_writer(output, job | _depends_on(started), overwrite) as writer:
            journal = _journal(writer)
            done = {entry["number"] for entry in journal}
            todo = [number for number in range(games) if number not in done]
            tasks = (todo[first : first + at_once] for first in range(0, len(todo), at_once))
            made = ordered_map(partial(_play, settings, plan), tasks, workers)
            _note(journal, itertools.chain.from_iterable(made), len(done), games, progress)
            about = {"black": started.name, "white": started.name, "source": f"selfplay-{seed}"}
            for rows in _unwritten(writer, games, **about):
                _store(writer, rows)
            command = command_line(["data", "selfplay", "-o", Path(output)], job | {"games": games})
            credit = f"Games and ownership by {started.credit}."
            return writer.finish(command, [credit], None, LABEL_MEANINGS)
    finally:
        if _engine.cache_info().currsize:
            _engine(*settings).close()
        _engine.cache_clear()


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
        closing(Engine.start(engine, [size], network, visits)) as player,
        open_writer(output, job | _depends_on(player), overwrite, sources=[name]) as writer,
    ):
        whole = (game.before_lifting() for game in load_games(source, split))
        counted = (g for g in whole if g.size == size and g.margin is not None and not g.edits)
        journal = _journal(writer)
        done = {entry["number"] for entry in journal}
        entries = (
            {"number": number, "game": _with_owners(game, player).to_dict()}
            for number, game in enumerate(itertools.islice(counted, games))
            if number not in done
        )
        _note(journal, entries, len(done), games, progress)
        for rows in _unwritten(writer, games):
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


def _with_owners(game: Game, engine: Engine) -> Game:
    unfinished = game.upto(len(game.moves) - game.passes)  # neutral points may be left
    if game.scoring_rules.scoring == "territory":  # which gives no reason to fill them
        unfinished = unfinished.under("ing" if game.scoring_rules.suicide else "chinese")
    pairing = Pairing(engine.player, engine.player, unfinished, 0, may_resign=False)
    return replace(game, ownership=next(play_together([pairing])).game.ownership)


_engine = lru_cache(1)(Engine.start)  # each worker starts it once


def _play(settings: tuple[Any, ...], plan: Games, numbers: list[int]) -> list[Entry]:
    entries = []
    for number, game, labels in plan.play(_engine(*settings).player, numbers):
        entries.append({"number": number, "game": game.to_dict()})
        if labels:
            columns = labels.to_columns()
            entries[-1]["labels"] = columns | {_OWNERS: base64.b64encode(columns[_OWNERS]).decode()}
    return entries


def _journal(writer: DatasetWriter) -> Journal:
    """Games are slow to make, so each is written down at once."""
    return Journal(writer.workspace / "games.jsonl", _number)


def _note(
    journal: Journal, entries: Iterable[Entry], done: int, total: int | None, progress: bool
) -> None:
    for entry in tqdm(
        entries, total=total, initial=done, unit="game", disable=not progress, leave=False
    ):
        journal.append(entry)


def _unwritten(writer: DatasetWriter, total: int | None, **about: Any) -> Iterator[pa.Table]:
    entries = itertools.islice(_in_order(_journal(writer)), writer.position, total)
    while shard := list(itertools.islice(entries, _GAMES_PER_SHARD)):
        labels = [entry.get("labels") for entry in shard]
        decoded = [each and each | {_OWNERS: base64.b64decode(each[_OWNERS])} for each in labels]
        yield rows_of([Game.from_dict(entry["game"]) for entry in shard], decoded, **about)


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


def _store(writer: DatasetWriter, rows: pa.Table) -> None:
    writer.add(rows)
    writer.commit(writer.position + len(rows))
