"""A run's folder. It is a MODEL, the best so far, and holds what the next round needs.

config.json, model.safetensors, README.md, elo.png    the best network, and its card
job.json, rounds.jsonl                                the settings, and a line for each round
games/round-0007/                                     the datasets of the recent rounds
training/round-0007/                                  the newest network, which trains on
"""

import shutil
from dataclasses import asdict, dataclass, fields
from pathlib import Path

from goformer._support.jobs import JobKind
from goformer._support.journal import Journal
from goformer._support.own_files import remove_own
from goformer.data.loading import is_dataset
from goformer.data_scripts.placing import DATASET_FILES
from goformer.data_scripts.workspace import WORKSPACE_FILES
from goformer.models.identity import stored_identity
from goformer.training import output

CURVE = "elo.png"
_ANY = r"round-\d+"
_MODEL_FILES = (
    *output.MODEL_FILES,
    r"\w+\.py",
    r"job\.json|\.lock|\.saving\.json|training_args\.bin",
)


def _games_files(name: str) -> list[str]:
    unfinished = [
        rf"games/{name}\.partial/{file}" for file in (*WORKSPACE_FILES, r"job\.json|\.lock")
    ]
    return [*(f"games/{name}/{file}" for file in DATASET_FILES), *unfinished]


def _network_files(name: str) -> list[str]:
    return [
        f"training/{name}/{inside}{file}" for inside in ("", r"\.saving/") for file in _MODEL_FILES
    ]


RUN = JobKind(
    "run of improve", files=(r"rounds\.jsonl|elo\.png", *_games_files(_ANY), *_network_files(_ANY))
)


@dataclass(frozen=True, kw_only=True)
class Round:
    """One line of `rounds.jsonl`.

    Attributes:
        positions: those with a label.
        score: the new network's share of the points in `match_games` against the best before it.
        promoted: whether it became the best.
        elo, best_elo: the new network's and the best one's, from the start's 0. Each step is one
            match, and lucky ones are kept, so the sum runs high.
        core_hours, minutes: the processor time of all processes so far, and the time on the clock.
        weights: a digest of the new network.
    """

    round: int
    games: int
    positions: int
    steps: int
    match_games: int
    score: float
    promoted: bool
    elo: float
    best_elo: float
    core_hours: float
    minutes: float
    weights: str


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._journal = Journal(path / "rounds.jsonl", lambda entry: _read(entry).round)
        self.rounds = list(map(_read, self._journal))

    def games(self, number: int) -> Path:
        return self.path / "games" / f"round-{number:04}"

    def network(self, number: int) -> Path:
        """That of round 0 is the one that the run starts from."""
        return self.path / "training" / f"round-{number:04}"

    @property
    def best(self) -> Path:
        return self.path if self.rounds else self.network(0)

    @property
    def newest(self) -> Path:
        """The best will do, if the rest is gone."""
        last = self.network(len(self.rounds))
        return last if (last / "config.json").exists() else self.best

    def window(self, last: int, rounds: int) -> list[Path]:
        recent = map(self.games, range(max(last - rounds, 0) + 1, last + 1))
        return list(filter(is_dataset, recent))

    def record(self, finished: Round) -> None:
        self._journal.append(asdict(finished))
        self.rounds.append(finished)

    def unpublished(self) -> Path | None:
        """The best network, if it is not yet the one at the top of the folder."""
        best = max((r for r in self.rounds if r.promoted), key=lambda r: r.round, default=None)
        source = self.network(best.round if best else 0)
        if not self.rounds or not (source / "config.json").exists():
            return None
        return None if stored_identity(source) == stored_identity(self.path) else source

    def publish(self, source: Path, card: str) -> None:
        staging = output.staging_folder(self.path)
        shutil.copytree(source, staging, dirs_exist_ok=True)
        (staging / "README.md").write_text(card, encoding="utf-8")
        output.publish(self.path)

    def forget_network(self, number: int) -> None:
        remove_own(self.path, _network_files(self.network(number).name))

    def tidy(self, window: int) -> None:
        """Delete the games that have left the window, and the networks before the newest."""
        last = len(self.rounds)
        for number in range(max(last - 2 * window, 0), last):
            self.forget_network(number)
            if number <= last - window:
                remove_own(self.path, _games_files(self.games(number).name))


def _read(entry: dict[str, object]) -> Round:
    return Round(**{field.name: entry[field.name] for field in fields(Round)})  # type: ignore[arg-type]
