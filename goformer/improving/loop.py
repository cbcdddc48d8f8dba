"""The loop: the best network plays, the newest one learns, and a match picks the best."""

import itertools
import math
import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.compute as pc
from tqdm.auto import tqdm
from transformers import set_seed

from goformer._support.checks import check_between, check_counts
from goformer._support.commands import command_line
from goformer._support.files import StrPath, write_text
from goformer._support.jobs import CONTENTS, Job, claimed
from goformer._support.naming import shared_name
from goformer._support.ranks import on_each_rank, shared_ranks, with_all_ranks
from goformer._support.workers import available_cores, crew
from goformer.data import load_games
from goformer.data.identity import games_identity
from goformer.data.labels import LABEL_MEANINGS
from goformer.data.loading import is_dataset, read_tables
from goformer.data_scripts.playing import check_sizes
from goformer.data_scripts.sources import inherited_credits as data_credits
from goformer.data_scripts.workspace import is_same_job
from goformer.data_scripts.writer import open_writer
from goformer.errors import DatasetError, GoformerError
from goformer.evaluation.ratings import elo_ratings
from goformer.hub.model_card import inherited_credits
from goformer.improving import report, steps
from goformer.improving.rounds import CURVE, RUN, Round, RunFolder
from goformer.improving.settings import Settings
from goformer.improving.steps import Seat
from goformer.models.identity import model_identity, stored_identity
from goformer.models.loading import load_model, register_models
from goformer.models.registry import get_kind
from goformer.players.identity import player_identity
from goformer.records import Game
from goformer.runtime.devices import gpu_count
from goformer.search.forest import Root

_ROUNDS = 10
_GAMES_A_TASK = 256
_LEAST_OF_A_ROUND = 0.3  # a last round is cut down to fit the time, but no further


def improve(
    recipe: str,
    output_dir: StrPath,
    *,
    init_from: StrPath | None = None,
    teacher: str | None = None,
    dataset: StrPath | None = None,
    sizes: Sequence[int] = (),
    rounds: int | None = None,
    max_minutes: float | None = None,
    config_overrides: str | None = None,
    games: int | None = None,
    match_games: int | None = None,
    visits: int = 16,
    search: Root = "gumbel",
    window: int = 8,
    learning_rate: float | None = None,
    report_to: Sequence[str] = (),
    seed: int = 0,
    workers: int | None = None,
    overwrite: bool = False,
    progress: bool = True,
) -> list[Round]:
    """Make a network stronger, by its own search or by a teacher. Returns all the run's rounds.

    From the first round on, `output_dir` is a MODEL: the best so far. Repeat the call to resume
    the run, or to extend it. Under `accelerate launch`, all ranks call this and share the work.

    Args:
        recipe: `darkforest-plus`, `katago` or `goformer`.
        init_from: a MODEL to start from; by default a new network, shaped by `config_overrides`.
        teacher: any PLAYER, which labels the network's games and those of `dataset`.
        sizes: the boards to play on; by default the network's only one, or else 9×9.
        rounds: stop once the run has this many; with no `max_minutes`, by default 10.
        max_minutes: stop when no further round fits into this time.
        games, match_games: those of each round, and of its match; by default they suit the boards.
        visits, search: the search of each move, if there is no teacher.
        window: the most rounds whose games are learned from, and kept.
        report_to: loggers of `Trainer`, such as `tensorboard`, which are sent each round's figures.
        workers: processes that play; by default one a core, or one on a GPU.
    """
    check_counts(1, rounds=rounds, workers=workers)
    check_between(0, 1e9, max_minutes=max_minutes or 0)
    deadline = time.monotonic() + 60 * (math.inf if max_minutes is None else max_minutes)
    folder = Path(output_dir)
    # What the run began with need not be repeated, or even be there.
    began = {} if overwrite else RUN.read(folder) or {}
    settings = Settings(
        recipe=recipe,
        init_from=os.fspath(init_from) if init_from else began.get("init_from"),
        teacher=teacher or began.get("teacher"),
        dataset=os.fspath(dataset) if dataset else began.get("dataset"),
        sizes=tuple(dict.fromkeys(sizes or began.get("sizes", ()))),
        config_overrides=config_overrides or began.get("config_overrides"),
        games=games,
        match_games=match_games,
        visits=visits,
        search=search,
        window=window,
        learning_rate=learning_rate,
        seed=seed,
        has_gpu=bool(gpu_count()),
    )
    loop = _Loop(settings, folder, workers, progress)
    last = rounds or (_ROUNDS if max_minutes is None else math.inf)
    names = [report_to] if isinstance(report_to, str) else report_to
    return with_all_ranks(loop.run, last, deadline, names, overwrite, bool(init_from or not began))


class _Loop:
    def __init__(self, settings: Settings, path: Path, workers: int | None, progress: bool) -> None:
        self._settings, self._path, self._progress = settings, path, progress
        self._workers = workers or (1 if settings.has_gpu else available_cores())
        self._teacher = Seat(settings.teacher) if settings.teacher else None
        self._others_seconds = 0.0  # of processor time in other processes

    def run(
        self,
        last: float,
        deadline: float,
        report_to: Sequence[str],
        overwrite: bool,
        has_start: bool,
    ) -> list[Round]:
        self._workers = shared_ranks() or self._workers
        loggers = report.Loggers([name for name in report_to if name != "none"], self._path)
        try:
            job, start = self._checked(has_start)
            reads = [self._settings.init_from, self._settings.dataset]
            with claimed(self._path, job, overwrite, kind=RUN, inputs=reads):
                self._folder = folder = RunFolder(self._path)
                if not folder.rounds and not (folder.network(0) / "config.json").exists():
                    self._save_start(start or self._first_network())
                self._publish()
                with crew(self._workers) as self._map, loggers.running(folder.best):
                    while len(folder.rounds) < last and (games := self._games_that_fit(deadline)):
                        folder.record(self._round(len(folder.rounds) + 1, games))
                        self._publish()
                        loggers.log(folder.rounds[-1])
                        self._say(folder.rounds[-1])
                return folder.rounds
        finally:
            if self._teacher and steps.seated.cache_info().currsize:
                steps.seated(self._teacher).close()
            steps.seated.cache_clear()

    def _checked(self, has_start: bool) -> tuple[Job, Any]:
        """The job and its first network, once all that it names has been found to be of use."""
        settings, contents = self._settings, {}
        start = self._first_network() if has_start else None
        only = start and getattr(start.config, "board_size", None)
        self._settings = settings = replace(settings, sizes=settings.sizes or (only or 9,))
        if only and set(settings.sizes) != {only}:
            raise GoformerError(f"this {settings.recipe} network plays on {only}×{only} alone")
        if settings.init_from and has_start:
            contents["the model of --init_from"] = model_identity(settings.init_from)
        if self._teacher:
            check_sizes(
                steps.seated(self._teacher), shared_name(self._teacher.text), settings.sizes
            )
            contents["the teacher"] = player_identity(self._teacher.text)
        if settings.dataset:
            if not any(self._records()):
                raise DatasetError(f"{settings.dataset} has no training game of these board sizes")
            contents["the dataset"] = games_identity(settings.dataset)
        fixed = ("recipe", "init_from", "teacher", "dataset", "sizes", "config_overrides")
        return {name: getattr(settings, name) for name in fixed} | {CONTENTS: contents}, start

    def _first_network(self) -> Any:
        settings = self._settings
        register_models()
        if settings.init_from:
            return load_model(settings.init_from, settings.recipe)
        set_seed(settings.seed)
        sized = replace(settings, sizes=settings.sizes or (9,))
        try:
            return settings.recipe_class(config_overrides=sized.new_network).new_model(
                sized.sizes[0]
            )
        except (ValueError, RuntimeError) as error:
            raise GoformerError(f"the network cannot be made: {error}") from None

    def _save_start(self, network: Any) -> None:
        scratch = self._folder.network(0) / ".saving"
        network.save_pretrained(scratch)
        get_kind(self._settings.recipe).processor(network).save_pretrained(scratch)
        for file in sorted(scratch.iterdir(), key=lambda file: file.name == "config.json"):
            file.replace(self._folder.network(0) / file.name)
        scratch.rmdir()

    def _games_that_fit(self, deadline: float) -> int:
        rounds = self._folder.rounds
        planned, left = self._settings.games_in(len(rounds) + 1), deadline - time.monotonic()
        if not rounds:
            return planned
        seconds = 60 * (rounds[-1].minutes - (rounds[-2].minutes if rounds[1:] else 0))
        share = left / max(seconds * planned / self._settings.games_in(len(rounds)), 1e-3)
        return planned if share >= 1 else round(planned * share**1.5) * (share > _LEAST_OF_A_ROUND)

    def _round(self, number: int, games: int) -> Round:
        settings, folder = self._settings, self._folder
        began, clock = self._processor_seconds(), time.monotonic()
        if not is_dataset(folder.games(number)):
            self._play(number, games)
        tables = read_tables(folder.games(number), columns=["label_positions"])
        counts = np.concatenate([pc.list_value_length(t[0]).fill_null(0) for t in tables])
        taken = settings.steps_for(len(counts), int(counts.sum()), shared_ranks() or 1)
        if not (folder.network(number) / "config.json").exists():
            self._learn(number, taken)
        points = self._match(number)
        won, played = sum(points), len(points)
        # A win by less than the match's own error may be luck. Nothing is weaker than chance.
        is_better = won / played - np.std(points) / math.sqrt(played) > 0.5
        promoted = bool(is_better or (number == 1 and not settings.init_from))
        before = folder.rounds[-1] if folder.rounds else None
        base = before.best_elo if before else 0.0
        elo = round(base + float(elo_ratings(np.array([[0, played - won], [won, 0]]))[0][1]), 1)
        hours = (self._processor_seconds() - began) / 3600 + (before.core_hours if before else 0)
        minutes = (time.monotonic() - clock) / 60 + (before.minutes if before else 0)
        return Round(
            round=number,
            games=len(counts),
            positions=int(counts.sum()),
            steps=taken,
            match_games=played,
            score=round(won / played, 4),
            promoted=promoted,
            elo=elo,
            best_elo=elo if promoted else base,
            core_hours=round(hours, 5),
            minutes=round(minutes, 3),
            weights=stored_identity(folder.network(number)),
        )

    def _play(self, number: int, games: int) -> None:
        settings, teacher = self._settings, self._teacher
        plan, is_untaught = settings.plan(number), number == 1 and not settings.init_from
        player = teacher if teacher and is_untaught else self._seat(self._folder.best)
        work = [partial(steps.play, player, plan, share, teacher) for share in self._shares(games)]
        if teacher and settings.dataset:
            used = sum(settings.games_in(earlier) for earlier in range(1, number))
            endless = itertools.chain.from_iterable(self._records() for _ in itertools.count())
            records = list(itertools.islice(endless, used, used + games))
            shares = ([records[n] for n in share] for share in self._shares(games))
            work += [partial(steps.teach, share, player, teacher, plan.seed) for share in shares]
        job = {
            "games": games,
            "seed": plan.seed,
            "visits": settings.visits,
            "player": player.weights,
        }
        path, job = self._folder.games(number), job | {"tasks": len(work)}
        with open_writer(path, job, overwrite=not is_same_job(path, job)) as writer:
            for rows in self._do(work[writer.position :], "Playing"):
                writer.add(rows)
                writer.commit(writer.position + 1)
            writer.finish(self._command(), self._credits(), None, LABEL_MEANINGS)

    def _records(self) -> Iterator[Game]:
        dataset = str(self._settings.dataset)
        games = load_games(
            dataset, None if os.path.exists(dataset) and not is_dataset(Path(dataset)) else "train"
        )
        return (g for g in games if g.size in self._settings.sizes and g.moves and not g.edits)

    def _learn(self, number: int, count: int) -> None:
        settings, folder = self._settings, self._folder
        options = {
            "init_from": os.path.abspath(folder.newest),
            "max_steps": count,
            "learning_rate": settings.rate_in(number),
            "warmup_steps": min(20, count // 4),
            "per_device_train_batch_size": settings.games_a_step,
            "seed": (settings.seed + number) % 2**32,
            "use_cpu": not settings.has_gpu,
            "save_strategy": "no",
            "max_eval_games": 0,
            "disable_tqdm": not (self._progress and sys.stderr.isatty()),
            "report_to": "none",
        }
        folder.forget_network(number)
        window = folder.window(number, settings.window_of(number))
        work = partial(steps.learn, settings.recipe, window, folder.network(number), options)
        if shared_ranks():
            timings = on_each_rank(steps.timed, [work] * shared_ranks())
            self._others_seconds += sum(seconds for _, seconds, _ in timings[1:])
        else:
            work()

    def _match(self, number: int) -> list[float]:
        settings = self._settings
        new, best = self._seat(self._folder.network(number)), self._seat(self._folder.best)
        play = partial(
            steps.match,
            new,
            best,
            settings.plan(number),
            search=settings.match_search,
            teacher=self._teacher,
        )
        work = [partial(play, share) for share in self._shares(settings.games_in_match)]
        return [points for share in self._do(work, "Match") for points in share]

    def _seat(self, network: Path) -> Seat:
        return Seat(os.path.abspath(network), stored_identity(network))

    def _shares(self, games: int) -> list[list[int]]:
        each = _GAMES_A_TASK * (8 if self._settings.has_gpu else 1)
        tasks = min(self._workers * math.ceil(games / (self._workers * each)), games)
        return [share.tolist() for share in np.array_split(np.arange(games), tasks)]

    def _do(self, work: Sequence[Callable[[], Any]], title: str) -> Iterator[Any]:
        done = self._map(steps.timed, work)
        hidden = None if self._progress else True
        for result, seconds, process in tqdm(done, title, len(work), leave=False, disable=hidden):
            self._others_seconds += seconds * (process != steps.this_process())
            yield result

    def _processor_seconds(self) -> float:
        return time.process_time() + self._others_seconds

    def _publish(self) -> None:
        folder = self._folder
        if not folder.rounds:
            return
        report.draw_curve(folder.rounds, self._path / CURVE)
        source = folder.unpublished()
        about = self._path.resolve().name, self._command(), self._credits(), folder.rounds[-1]
        card = report.card(source or self._path, *about)
        if source:
            folder.publish(source, card)
        else:
            write_text(self._path / "README.md", card)
        folder.tidy(self._settings.window)

    def _command(self) -> str:
        options = asdict(self._settings)
        options["size"], options["rounds"] = options.pop("sizes"), len(self._folder.rounds) or None
        recipe, _ = options.pop("recipe"), options.pop("has_gpu")
        return command_line(["improve", recipe], {"output_dir": self._path} | options)

    def _credits(self) -> list[str]:
        settings = self._settings
        is_begun = self._folder.rounds[1:] and (self._path / "config.json").exists()
        credits = inherited_credits(os.path.abspath(self._path) if is_begun else settings.init_from)
        credits += data_credits([settings.dataset]) if settings.dataset else []
        by = shared_name(settings.teacher) if settings.teacher else "the network's own search"
        return [*credits, f"Positions are model-labelled, by {by}."]

    def _say(self, done: Round) -> None:
        if self._progress:
            verdict = "the new best" if done.promoted else "the best stays"
            print(
                f"Round {done.round}: {done.games:,} games, {done.steps:,} steps; scored "
                f"{done.score:.0%}, {verdict}; "
                f"Elo {done.best_elo:+.0f} after {done.minutes:.1f} minutes",
                file=sys.stderr,
            )
