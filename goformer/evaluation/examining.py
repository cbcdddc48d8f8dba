"""One exam for any player: a rating against a fixed ladder, and the share of problems solved."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from tqdm.auto import tqdm

from goformer._support.checks import check_counts
from goformer._support.files import StrPath
from goformer._support.jobs import CONTENTS, JobKind, claimed, digest
from goformer._support.journal import Journal
from goformer._support.naming import shared_name
from goformer.errors import GoformerError
from goformer.evaluation import ladder
from goformer.evaluation.arena import run_match
from goformer.evaluation.entrants import Entrant, identity_of, names_of, opened
from goformer.evaluation.ratings import rating_against, wilson_interval
from goformer.players import Player
from goformer.records.problems import Problem, read_problems
from goformer.review.solving import Solver
from goformer.rules import pass_index, to_index
from goformer.search.fight import find_fight, is_problem

_KIND = JobKind(
    "exam",
    files=(
        r"answers\.jsonl",
        r"level-\d+/(job\.json|results\.jsonl|\.lock)",
        r"level-\d+/games/[\d-]+\.sgf",
    ),
)
_FIRST_LEVEL, _CLEAR_WIN = 6, 0.9
_VISITS_IN_A_PROBLEM = 400  # for a player that searches by the clock


@dataclass(frozen=True)
class Rung:
    """The match against one level. A draw is half a point."""

    level: int
    elo: int
    points: float
    games: int


@dataclass(frozen=True)
class ProblemScore:
    """`missed` has the source of each problem that was not solved."""

    solved: int
    total: int
    interval: tuple[float, float]
    missed: list[str]


@dataclass(frozen=True)
class Exam:
    """Intervals are 95%. Ratings can be compared if `ladder` and `size` are the same."""

    player: str
    ladder: int
    size: int
    elo: float | None
    elo_interval: tuple[float, float] | None
    matches: list[Rung]
    problems: ProblemScore


def exam(
    player: Entrant,
    problems: StrPath | Sequence[StrPath] = (),
    output: StrPath | None = None,
    *,
    games: int = 20,
    size: int = 19,
    workers: int | None = None,
    overwrite: bool = False,
    progress: bool = True,
) -> Exam:
    """Rate `player` against the ladder, and ask it for the first move of each problem.

    Args:
        problems: SGF files, folders or archives; or JSON lines of `moves` and `answers`.
        output: the folder for games and answers, in which a repeated call goes on.
        games: against each level that it meets; 0 skips the matches.
        size: of those games, 19 or 9.
    """
    check_counts(0, games=games)
    if size not in ladder.RATINGS:
        raise GoformerError(f"the ladder is for 19×19 and 9×9, not for {size}×{size}")
    posed = list(read_problems(*([problems] if isinstance(problems, str | PathLike) else problems)))
    if not posed and (problems or not games):
        raise GoformerError("there is nothing to examine: no problems were found")
    (name,) = names_of([player], None)
    job = {"ladder": ladder.VERSION, "size": size, CONTENTS: {"the player": identity_of(player)}}
    with opened(player) as loaded, tempfile.TemporaryDirectory() as scratch:
        for needed in {each.game.size for each in posed} | ({size} if games else set()):
            if loaded.board_size not in (None, needed):
                raise GoformerError(f"{name} cannot play on {needed}×{needed}")
        folder = Path(output or scratch)
        with claimed(folder, job, overwrite, kind=_KIND):
            score = _answer_all(loaded, posed, Journal(folder / "answers.jsonl"), progress)
            options = {"games": games, "size": size, "workers": workers, "progress": progress}
            rungs = _climb(player, folder, options) if games else []
    elo, interval = None, None
    if rungs:
        elo, interval = rating_against([(rung.elo, rung.points, rung.games) for rung in rungs])
    return Exam(shared_name(name), ladder.VERSION, size, elo, interval, rungs, score)


def _climb(player: Entrant, folder: Path, options: dict) -> list[Rung]:
    """Until it has won a match and lost that against the level above, or the ladder ends."""
    ratings, rungs = ladder.RATINGS[options["size"]], dict[int, Rung]()
    level, beaten, unbeaten = _FIRST_LEVEL, 0, len(ratings) + 1
    while beaten < level < unbeaten:
        names = ["player", f"level {level}"]
        match = run_match(
            player, ladder.opponent(level), folder / f"level-{level}", names=names, **options
        )
        score = match.standings[0].score
        rungs[level] = Rung(level, ratings[level - 1], score.wins + score.draws / 2, score.games)
        rate = score.win_rate or 0.0
        beaten, unbeaten = (level, unbeaten) if rate >= 0.5 else (beaten, level)
        step = (1 if rate >= 0.5 else -1) * (2 if max(rate, 1 - rate) >= _CLEAR_WIN else 1)
        level = min(max(level + step, beaten + 1), unbeaten - 1)
    return [rungs[level] for level in sorted(rungs)]


def _answer_all(
    player: Player, posed: list[Problem], journal: Journal, progress: bool
) -> ProblemScore:
    known, missed = {entry["position"]: entry["move"] for entry in journal}, []
    for problem in tqdm(
        posed, "Problems", disable=None if progress and posed else True, leave=False
    ):
        game = problem.game
        if (
            key := digest([game.to_sgf(), game.turn, game.scoring_komi, game.scoring_rules.name])
        ) not in known:
            known[key] = _answer(player, problem)
            journal.append({"position": key, "move": known[key]})
        if known[key] not in problem.answers:
            missed.append(shared_name(Path(game.source or "problem")))
    solved = len(posed) - len(missed)
    return ProblemScore(solved, len(posed), wilson_interval(solved, len(posed)), missed)


def _answer(player: Player, problem: Problem) -> int:
    """In one fight on a bare board, any player would rightly take an empty corner instead."""
    game, options, policy = problem.game, player.player_options(), player.own_policy()
    player.reset(seed=0)
    if is_problem(game) and options and options.searches and policy:
        found = Solver(player, game).search(game, options.effort or _VISITS_IN_A_PROBLEM)
        return next(each.point for each in found.candidates if each.point != pass_index(game.size))
    ranked = [to_index(each.move, game.size) for each in player.suggest(game)]
    if is_problem(game):
        region = find_fight(game.board().stones).region.ravel()
        ranked = [point for point in ranked if point < len(region) and region[point]] or ranked
    return ranked[0]
