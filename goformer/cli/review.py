"""`goformer review`: records in; reviewed records or a page, and a report, out."""

import os
import re
import sys
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from goformer.cli.output import (
    Json,
    JudgeName,
    Overwrite,
    PgnSize,
    RulesName,
    complain,
    print_json,
    print_table,
    printable,
)
from goformer.errors import GoformerError, IllegalMoveError, RecordError

if TYPE_CHECKING:
    from goformer.records import GameTree
    from goformer.review.findings import Review

_MISTAKES_PRINTED = 10
_PAGES, _RECORDS = (".html", ".htm"), ("", ".sgf", ".sgfs")


def review(
    file: Annotated[
        list[str], Argument(metavar="FILE...", help="Records, folders or archives; - for stdin.")
    ],
    output: Annotated[
        str,
        Option("--output", "-o", help="An SGF file, an .html page, or a folder for many games."),
    ],
    adviser: Annotated[
        list[str] | None, Option(metavar="PLAYER", help="List this PLAYER's best moves too.")
    ] = None,
    playouts: Annotated[
        int | None, Option(min=1, help="The effort of each search that checks a mistake.")
    ] = None,
    territory: Annotated[bool, Option("--territory", help="Add the Ising model's score.")] = False,
    rules: RulesName = None,
    komi: Annotated[float | None, Option(help="In place of each record's own.")] = None,
    size: PgnSize = 19,
    overwrite: Overwrite = False,
    as_json: Json = False,
    judge: JudgeName = None,
) -> None:
    """Find where games were lost: the lead at each move, the mistakes, and better moves."""
    from tqdm.auto import tqdm

    from goformer.players.base import STRONGER_JUDGE
    from goformer.records import read_trees
    from goformer.review.job import ReviewJob

    target, is_folder = Path(output), _is_folder(output, file)
    options: dict[str, Any] = {"advisers": adviser or [], "judge": judge, "playouts": playouts}
    options |= {"territory": territory, "rules": rules, "komi": komi}
    options["variations"] = not is_folder and target.suffix.lower() in _PAGES
    job, rejected = ReviewJob(target, is_folder, overwrite, options), list[str]()
    read = read_trees(*file, size=size, on_error=lambda bad: rejected.append(str(bad)))
    trees = [tree for tree in read if not job.wrote(tree.source)]
    legal = _playable(trees, rules, komi, rejected)
    if not legal:
        raise GoformerError(rejected[0] if rejected else f"{file[0]} holds no game record")
    paths = _paths_in(target, legal) if is_folder else [target]
    reviews: dict[GameTree, Review] = {}
    with job.running(legal, paths, file):
        for number, tree in enumerate(tqdm(legal, "Games", disable=None if legal[1:] else True)):
            reviews[tree] = job.review(number, tree)
            if is_folder:
                job.write(paths[number], reviews[tree].to_sgf(), number)
        if options["variations"]:
            from goformer.web import review_html

            job.write(target, review_html(*reviews.values()))
        elif not is_folder:
            job.write(target, "".join(reviews.get(tree, tree).to_sgf() for tree in trees))
    # Only now, since whoever reads the report may stop early, as `head` does.
    if as_json:
        games = list(map(_report, reviews.values()))
        print_json(({"games": games} if games[1:] else games[0]) | {"rejected": rejected})
    else:
        for found in reviews.values():
            _print(found)
        if judge is None:
            print(f"For a stronger judge, add --judge {STRONGER_JUDGE}, which is downloaded once.")
    sys.stdout.flush()


def _is_folder(output: str, files: list[str]) -> bool:
    path, is_many = Path(output), len(files) > 1 or os.path.isdir(files[0])
    if path.is_dir() or (output.endswith(("/", os.sep)) and not path.exists()):
        return True
    if path.suffix.lower() not in _PAGES + _RECORDS:
        raise GoformerError(
            f"{output}: a review cannot be written as {path.suffix}; "
            "name an .sgf or .html file, or a folder with / at its end"
        )
    return is_many and not path.suffix and not path.exists()


def _playable(
    trees: list["GameTree"], rules: str | None, komi: float | None, rejected: list[str]
) -> list["GameTree"]:
    """What is wrong with the others is added to `rejected`."""
    legal = []
    for tree in trees:
        try:
            tree.game().under(rules, komi).board()
            legal.append(tree)
        except RecordError as error:
            rejected.append(str(error))
        except IllegalMoveError as error:
            rejected.append(f"{tree.source}: {error}")
    with suppress(BrokenPipeError):
        for message in rejected[0 if legal else 1 :]:
            complain(f"not reviewed: {message}", "warning")
    return legal


def _paths_in(folder: Path, trees: list["GameTree"]) -> list[Path]:
    """`a/club.sgf#2` becomes `club-2.sgf`. A name that is taken gets a number."""
    paths: dict[str, Path] = {}
    for tree in trees:
        stem = re.sub(r"\.\w+(?=(#\d+)?$)", "", os.path.basename(tree.source or "game"))
        name = stem = re.sub(r"[#:]", "-", stem)
        copy = 1
        while name.casefold() in paths:
            name = f"{stem} ({(copy := copy + 1)})"
        paths[name.casefold()] = folder / f"{name}.sgf"
    return list(paths.values())


def _report(found: "Review") -> dict[str, Any]:
    terms = found.game.terms
    positions = [asdict(replace(position, ownership=None)) for position in found.positions]
    return {
        "source": found.game.source,
        "judge": found.judge,
        "rules": terms.rules.name,
        "komi": terms.komi,
        "assumed": list(terms.assumed),
        "mistakes": list(map(asdict, found.mistakes)),
        "summary": list(map(asdict, found.summary)),
        "positions": [{k: v for k, v in each.items() if k != "ownership"} for each in positions],
    }


def _print(found: "Review") -> None:
    from goformer.review.annotation import describe, terms_in_words

    game, mistakes, summary = found.game, found.mistakes, found.summary
    names = f"{game.black or 'Black'} against {game.white or 'White'}"
    print(printable(f"{game.source}: {', '.join(filter(None, [names, game.result]))}"))
    for sentence in terms_in_words(found):
        print(sentence)
    print(printable(f"At the end. {describe(found.positions[-1], found.judge)}"), end="\n\n")
    rows = [
        [m.move, m.color, m.played, " ".join(m.line[:5]), m.band, f"{m.points_lost:.1f}"]
        for m in mistakes[:_MISTAKES_PRINTED]
    ]
    if rows:
        print_table(["Move", "Side", "Played", "Better", "", "Points lost"], rows, names=5)
        print()
        for mistake in mistakes[:_MISTAKES_PRINTED]:
            print(f"Move {mistake.move}: {mistake.explanation}")
    else:
        print("No mistakes were found.")
    print()
    if summary:
        header = ["Side", "Phase", "Moves", "Lost a move", *map(str.capitalize, summary[0].bands)]
        rows = [
            [r.color, r.phase, r.moves, f"{r.mean_points_lost:.1f}", *r.bands.values()]
            for r in summary
        ]
        print_table(header, rows, names=2)
        print()
