"""The command that counts finished games."""

import itertools
import re
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from goformer.cli.judge import print_ownership
from goformer.cli.output import (
    Json,
    Komi,
    PgnSize,
    PgnText,
    RulesName,
    complain,
    print_json,
    print_table,
    read_position,
)
from goformer.errors import GoformerError

if TYPE_CHECKING:
    from goformer.records import Game
    from goformer.review.counting import CountedGame

_CHAINS_NAMED = 5


def count(
    file: Annotated[
        list[str] | None,
        Argument(metavar="[FILE]...", help="Records, folders or archives; - for stdin."),
    ] = None,
    rules: RulesName = None,
    komi: Komi = None,
    dead: Annotated[
        str | None, Option(help='A stone of each dead chain, as C3,D4. "" says that all live.')
    ] = None,
    judge: Annotated[
        str | None,
        Option(help="The PLAYER that names dead stones; by default darkforest-plus."),
    ] = None,
    text: PgnText = None,
    size: PgnSize = 19,
    as_json: Json = False,
) -> None:
    """Count finished games under their own rules."""
    from tqdm.auto import tqdm

    from goformer.players import DEFAULT_PLAYER, load_player
    from goformer.records import read_games
    from goformer.review.counting import count_game

    rejected: list[str] = []
    if file and text is None:
        games = read_games(*file, size=size, on_error=lambda bad: rejected.append(str(bad)))
    else:
        games = iter([read_position(file[0] if file else None, text, None, size)])
    first = list(itertools.islice(games, 2))
    if not first and len(rejected) < 2:
        raise GoformerError(rejected[0] if rejected else f"{(file or [])[0]} holds no game record")
    is_many = len(first) > 1 or bool(rejected)
    if dead is not None:
        if is_many:
            raise GoformerError("--dead names the stones of one game, but there are several")
        counts = [count_game(first[0], rules=rules, komi=komi, dead=re.findall(r"[^\s,;]+", dead))]
    else:
        every = tqdm(
            itertools.chain(first, games),
            unit="game",
            leave=False,
            disable=None if is_many else True,
        )
        with load_player(judge or DEFAULT_PLAYER) as player:
            counts = [count_game(game, rules=rules, komi=komi, judge=player) for game in every]
    for counted in counts:
        _warn(counted)
    for message in rejected:
        complain(message)
    if as_json:
        reports = list(map(_report, counts))
        print_json({"games": reports, "rejected": rejected} if is_many else reports[0])
    elif is_many:
        _print_many(counts)
    else:
        _print_one(counts[0])
    if rejected:
        raise Exit(1)


def _warn(counted: "CountedGame") -> None:
    from goformer.players.ending import is_unfinished

    if is_unfinished(counted.count) and counted.rules.removes_dead:
        where = f"{counted.game.source}: " if counted.game.source else ""
        unowned = f"{(counted.count.ownership == 0).sum()} points are nobody's"
        complain(f"{where}{unowned}; for an unfinished game, use `judge`", "warning")


def _report(counted: "CountedGame") -> dict[str, Any]:
    return {
        "result": counted.result,
        "rules": counted.rules.name,
        "komi": counted.komi,
        "handicap": counted.game.handicap,
        "assumed": counted.assumed,
        "dead": counted.dead,
        "doubtful": counted.doubtful,
        "added": counted.added,
        "black_points": counted.count.black_points,
        "white_points": counted.count.white_points,
        "recorded": counted.game.result,
        "source": counted.game.source,
    }


def _print_one(counted: "CountedGame") -> None:
    game = counted.game
    print_ownership(game, counted.count.ownership)
    print()
    rows = {
        "Rules": counted.rules.name,
        "Assumed": game.terms.assumptions(),
        "Dead stones": " ".join(counted.dead) or "none",
        "Finished by": " ".join(move for move in counted.added if move != "pass"),
        "Black": f"{counted.count.black_points:g}",
        "White": f"{counted.count.white_points:g}, with {_extras(game)}",
        "Result": counted.result,
        "Recorded": game.result,
        "In doubt": _doubts(counted),
    }
    print_table(["", ""], [row for row in rows.items() if row[1]], names=2)


def _print_many(counts: list["CountedGame"]) -> None:
    header = ["Game", "Result", "Recorded", "Rules", "Komi", "Assumed", "In doubt"]
    rows = [
        (
            *(each.game.source, each.result, each.game.result or "", each.rules, f"{each.komi:g}"),
            *(", ".join(each.assumed), _doubts(each)),
        )
        for each in counts
    ]
    print_table(header, rows, names=len(header))


def _extras(game: "Game") -> str:
    rules, komi, handicap, _ = game.terms
    bonus = rules.compensation(handicap)
    return (f"komi {komi:g}" if komi else "no komi") + f" and {bonus} for the handicap" * bool(
        bonus
    )


def _doubts(counted: "CountedGame") -> str:
    named = counted.doubtful[:_CHAINS_NAMED]
    return ", ".join(f"{c[0]} ({len(c)} stone{'s' * (len(c) > 1)})" for c in named)
