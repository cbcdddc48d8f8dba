"""One player's games: each is reviewed once by a judge, and kept in the study's folder."""

import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from pydantic import TypeAdapter, ValidationError
from tqdm.auto import tqdm

from goformer._support.files import StrPath, write_text
from goformer._support.jobs import digest
from goformer._support.workers import crew
from goformer.errors import GoformerError, RecordError
from goformer.players import Player, load_player
from goformer.players.workers import default_workers
from goformer.records import Game, GameTree, Rejection, read_trees
from goformer.records.titles import file_stem
from goformer.review.annotation import working_copy
from goformer.review.drills import Drill, find_drills
from goformer.review.findings import PhaseSummary
from goformer.review.judge import Judge
from goformer.review.mistakes import Mistake
from goformer.review.reviewing import reviewed
from goformer.rules import Color

REVIEWS, FINDINGS = "reviews", ".findings"
_METHOD = 1  # raise this when a review of the same game by the same judge would change
_NAMES_LISTED = 40


@dataclass(frozen=True)
class Findings:
    """What is kept of one game's review. The drills are from the studied player's mistakes."""

    summary: list[PhaseSummary]
    mistakes: list[Mistake]
    drills: list[Drill]


@dataclass(frozen=True)
class StudiedGame:
    """`color` is the player's side, and `review` the reviewed record's path in the folder."""

    game: Game
    color: Color
    review: str
    findings: Findings
    is_new: bool


_STORED = TypeAdapter(Findings)


def games_of(player: str, files: Sequence[StrPath], folder: Path) -> list[tuple[GameTree, Game]]:
    """Oldest first, and each game once. What `folder` holds is not input."""
    rejected: list[Rejection | RecordError] = []
    found: dict[object, tuple[GameTree, Game]] = {}
    for tree in read_trees(*files, on_error=rejected.append):
        if not _is_ours(Path(tree.source or ""), folder):
            try:
                game = tree.game()
                found.setdefault((game.id, game.black, game.white, game.date), (tree, game))
            except RecordError as error:
                rejected.append(error)
    if not found:
        raise GoformerError(str(rejected[0]) if rejected else f"{files[0]} holds no game record")
    own = [(tree, game) for tree, game in found.values() if game.color_of(player)]
    if not own:
        names = Counter(name for _, g in found.values() for name in (g.black, g.white) if name)
        listed = ", ".join(name for name, _ in names.most_common(_NAMES_LISTED))
        more = f" and {len(names) - _NAMES_LISTED} more" if len(names) > _NAMES_LISTED else ""
        known = f"the players are {listed}{more}" if names else "the records name no players"
        raise GoformerError(f"{player} is in none of the games; {known}")
    for fault in rejected:
        warnings.warn(f"not studied: {fault}", stacklevel=3)
    if others := len(found) - len(own):
        warnings.warn(f"not studied: {others} of the games, which {player} is not in", stacklevel=3)
    return sorted(own, key=lambda each: each[1].date or "")


def _is_ours(source: Path, folder: Path) -> bool:
    place, home = source.resolve(), folder.resolve()
    is_problems = place.parent == home and place.name.startswith("problems.sgf")
    return is_problems or place.parent == home / REVIEWS


def studied_games(
    records: Sequence[tuple[GameTree, Game]],
    player: str,
    judge: str,
    identity: str,
    folder: Path,
    workers: int | None,
    progress: bool,
) -> Iterator[StudiedGame]:
    """`identity` is the judge's, by `player_identity`."""
    tasks = []
    for tree, game in records:
        color = game.color_of(player) or Color.BLACK
        key = digest([_METHOD, identity, working_copy(tree).to_sgf(), color])[:12]
        review = folder / REVIEWS / f"{file_stem(game)}-{key[:6]}.sgf"
        tasks.append((tree, color, folder / FINDINGS / f"{key}.json", review))
    new = [task for task in tasks if not (_stored(task[2]) and task[3].exists())]
    try:
        with crew(min(workers or default_workers([judge]), len(new)) if new[1:] else 1) as mapped:
            work = mapped(partial(_study, judge), new)
            for _ in tqdm(
                work, "New games", len(new), disable=None if progress else True, leave=False
            ):
                pass
    finally:
        if _judge.cache_info().currsize:
            _judge(judge).close()
            _judge.cache_clear()
    for task, (_, game) in zip(tasks, records, strict=True):
        _, color, file, review = task
        findings = _stored(file)
        assert findings
        yield StudiedGame(game, color, f"{REVIEWS}/{review.name}", findings, task in new)


def _stored(file: Path) -> Findings | None:
    try:
        return _STORED.validate_json(file.read_bytes())
    except (OSError, ValidationError):
        return None


@cache
def _judge(name: str) -> Player:
    return load_player(name)


def _study(name: str, task: tuple[GameTree, Color, Path, Path]) -> None:
    tree, color, file, record = task
    judge = Judge(_judge(name))
    review = reviewed(tree, judge, name)
    own = [mistake for mistake in review.mistakes if mistake.color == color]
    findings = Findings(review.summary, review.mistakes, find_drills(review, own, judge))
    if not record.exists():  # or its owner may have written in it
        write_text(record, review.to_sgf())
    write_text(file, _STORED.dump_json(findings).decode())
