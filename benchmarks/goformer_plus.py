"""Makes `goformer-plus`: a board head on `goformer-19`, taught by `darkforest-plus` in rounds.

Run it in a folder with the datasets `pro` and `kgs`. Repeat it to resume.
"""

import argparse
import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import goformer_games
from distilling import labelled, policy_of, stop_after, train_on

from goformer import Game, Policy, build_dataset, load_games, load_player
from goformer.data.loading import dataset_metadata
from goformer.models.goformer.policy import LanguageModelPolicy

HUMAN, SLICES = ("pro", "kgs"), 100
OPPONENTS = {"cnn": "darkforest-19", "rout": "patterns"}
BOARD_HEAD = "num_candidates=0,num_board_blocks=4,judges=true"


@dataclass(frozen=True)
class Round:
    """New games, labelled at every position, and then training on all the games so far.

    A source is `pro`, `kgs`, or the student's opponent: itself (`own`), `darkforest-19` (`cnn`),
    the teacher (`teacher` and `gap`) or `patterns` (`rout`). `gap` and `rout` mark the winner.
    """

    sources: str
    training: Mapping[str, Any]
    ranks: int = 1  # processes of one thread each
    alone: bool = False  # leave out the games of earlier rounds


@dataclass(frozen=True)
class Preset:
    rounds: Sequence[Round]
    games: int = 128  # from each source
    teacher: str = "darkforest-plus,precision=int8"
    training: dict[str, Any] = field(
        default_factory=lambda: {"use_cpu": True, "per_device_train_batch_size": 2}
    )


CPU = Preset(
    [
        Round(
            "own cnn own pro own gap kgs own cnn own pro own rout teacher",
            {"config_overrides": BOARD_HEAD, "max_steps": 1800, "learning_rate": 0.002},
        ),
        Round(
            "kgs pro kgs kgs pro pro kgs kgs pro kgs pro kgs pro kgs pro kgs own cnn rout own",
            {"max_steps": 2600, "learning_rate": 0.002, "positions_per_game": 56},
            ranks=2,
        ),
        Round(
            "own rout own cnn kgs pro kgs pro own gap kgs pro kgs pro "
            "cnn kgs pro kgs pro kgs pro kgs pro kgs",
            {"max_steps": 5400, "learning_rate": 0.0015, "positions_per_game": 56},
            ranks=2,
            alone=True,
        ),
    ]
)
GPU = Preset(
    [
        Round(
            "pro kgs pro kgs own own cnn teacher gap rout",
            {
                "config_overrides": f"{BOARD_HEAD},num_board_blocks=8,board_width=72",
                "max_steps": 8000,
                "learning_rate": 0.003,
            },
        ),
        Round("pro kgs own own own cnn teacher gap", {"max_steps": 16_000, "learning_rate": 0.002}),
    ],
    games=640,
    teacher="darkforest-plus,device=cuda,precision=bfloat16",
    training={
        "bf16": True,
        "per_device_train_batch_size": 16,
        "positions_per_game": 48,
        "dataloader_num_workers": 14,
    },
)


def quick_policy(player: str) -> Policy:
    policy = policy_of(player)
    assert isinstance(policy, LanguageModelPolicy)
    return goformer_games.SideBySide(policy.model)


def games_of(source: str, seed: int, student: str, preset: Preset) -> Iterator[Game]:
    if source in HUMAN:
        games = (game for game in load_games(source, "train") if game.size == 19)
        chosen = itertools.islice(games, seed, SLICES * preset.games, SLICES)
        return goformer_games.human(chosen, seed)
    ours = quick_policy(student)
    theirs = ours if source == "own" else policy_of(OPPONENTS.get(source, preset.teacher))
    sides = (theirs, ours) if source == "gap" else (ours, theirs)
    judge, marked = load_player(preset.teacher), source in ("gap", "rout")
    return goformer_games.sparring(*sides, judge, preset.games, seed, marked)


def part(source: str, seed: int, student: str, preset: Preset) -> str:
    games = partial(games_of, source, seed, student, preset)
    return labelled(f"lesson-{source}-{seed}", games, preset.teacher, workers=1)


def distil(preset: Preset, student: str = "goformer-19") -> str:
    credits = [line for source in HUMAN for line in dataset_metadata(source)["credits"]]
    parts: list[str] = []
    for number, plan in enumerate(preset.rounds, 1):
        first = len(parts) if plan.alone else 0
        for source in plan.sources.split():
            parts.append(part(source, len(parts), student, preset))
        dataset, model = f"lessons-{number}", f"goformer-plus-{number}"
        if not Path(model, "config.json").exists():
            if not Path(dataset).exists():
                build_dataset(parts[first:], dataset, credit=credits)
            options = {"init_from": student, "seed": number, "mark_skill": True}
            options |= {"max_eval_games": 0, **preset.training, **plan.training}
            train_on("goformer", plan.ranks, dataset, model, options)
        student = f"./{model}"
    return student


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("preset", choices=("cpu", "gpu"))
    options.add_argument("--minutes", type=float, help="then stop, with status 75")
    arguments = options.parse_args()
    stop_after(arguments.minutes)
    print(distil({"cpu": CPU, "gpu": GPU}[arguments.preset]))


if __name__ == "__main__":
    main()
