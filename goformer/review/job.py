"""Reviews of many records, kept in a hidden folder until the last, so that a killed run goes on."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from goformer._support.files import read_json, refuse_existing, write_json, write_text
from goformer._support.jobs import CONTENTS, JobKind, claimed, digest, end_job, files_digest
from goformer._support.journal import Entry, Journal
from goformer._support.own_files import refuse_inputs
from goformer.players import DEFAULT_PLAYER
from goformer.players.identity import player_identity
from goformer.records import GameTree
from goformer.review.findings import PositionReview, Review
from goformer.review.reviewing import review_game

_KIND = JobKind("review", files=(r"reviews\.jsonl", r"outputs\.json"))
_POSITIONS = TypeAdapter(list[PositionReview])
_ASIDE = TypeAdapter(dict[int, PositionReview])


class ReviewJob:
    """One run of `goformer review`.

    Args:
        output: a file, or with `is_folder` the folder of the files that are written.
        options: those of `review_game`.
    """

    def __init__(
        self, output: Path, is_folder: bool, overwrite: bool, options: Mapping[str, Any]
    ) -> None:
        self._folder = (
            output / ".review" if is_folder else output.with_name(f".{output.name}.review")
        )
        self._beside, self._overwrite, self._options = self._folder.parent, overwrite, options
        self._journal = Journal(self._folder / "reviews.jsonl", _number_of)
        self._done: dict[int, Entry] = {}
        # Each output's name, and the digest of what it held at the start and so may be replaced.
        self._outputs: dict[str, str] = {}
        self._is_kept = False
        self._is_begun = bool(_KIND.read(self._folder)) and (self._folder / "outputs.json").exists()
        if self._is_begun:
            self._outputs = read_json(self._folder / "outputs.json")

    def wrote(self, source: str | None) -> bool:
        """Whether a record is an output of the killed run, as in `review . -o reviewed`."""
        path = Path(source or "")
        return path.name in self._outputs and path.parent.resolve() == self._beside.resolve()

    @contextmanager
    def running(
        self, trees: Sequence[GameTree], outputs: Sequence[Path], inputs: Sequence[str]
    ) -> Iterator[None]:
        """Nothing is kept of a run that ends well, or that has one record to review."""
        refuse_inputs([path for path in outputs if not self.wrote(str(path))], inputs)
        goes_on = self._is_begun and not self._overwrite
        if not goes_on:
            for path in outputs:
                refuse_existing(path, self._overwrite)
            self._outputs = {path.name: files_digest([path]) for path in outputs}
        self._is_kept = len(trees) > 1 or self._is_begun
        if not self._is_kept:
            yield
            return
        with claimed(self._folder, self._job(trees, outputs), not goes_on, kind=_KIND):
            self._done = {_number_of(entry): entry for entry in self._journal}
            try:
                yield
            except BaseException:
                if not (self._folder / "outputs.json").exists():  # no review is finished
                    end_job(self._folder, _KIND)
                raise
        end_job(self._folder, _KIND)

    def review(self, number: int, tree: GameTree) -> Review:
        if entry := self._done.get(number):
            game = tree.game().under(self._options["rules"], self._options["komi"])
            positions = _POSITIONS.validate_python(entry["positions"])
            return Review(
                game, positions, entry["judge"], tree, _ASIDE.validate_python(entry["aside"])
            )
        found = review_game(tree, **self._options)
        if self._is_kept:
            positions = _POSITIONS.dump_python(found.positions, mode="json")
            if not (self._folder / "outputs.json").exists():
                write_json(self._folder / "outputs.json", self._outputs)
            entry = {"number": number, "judge": found.judge, "positions": positions}
            self._journal.append(
                entry | {"aside": _ASIDE.dump_python(found.variations, mode="json")}
            )
        return found

    def write(self, path: Path, text: str, number: int | None = None) -> None:
        """The killed run's file for record `number` stays, as someone may have added to it."""
        if path.exists() and files_digest([path]) != self._outputs.get(path.name):
            if self._is_written(number) or (
                path.is_file() and path.read_text("utf-8", "replace") == text
            ):
                return
            refuse_existing(path, self._overwrite, "move it away, and repeat the command")
        write_text(path, text)

    def _is_written(self, number: int | None) -> bool:
        """Records are reviewed in order, and each is written before the next is begun."""
        return number is not None and number + 1 in self._done

    def _job(self, trees: Sequence[GameTree], outputs: Sequence[Path]) -> dict[str, Any]:
        options = dict(self._options)
        judge, advisers = options.pop("judge") or DEFAULT_PLAYER, options.pop("advisers")
        records = [digest(tree.to_sgf()) for tree in trees]
        return options | {
            CONTENTS: {
                "the judge": player_identity(judge),
                "the advisers": digest(list(map(player_identity, advisers))),
                "the records": digest([records, [path.name for path in outputs]]),
            }
        }


def _number_of(entry: Entry) -> int:
    _POSITIONS.validate_python(entry["positions"])
    return int(entry["number"])
