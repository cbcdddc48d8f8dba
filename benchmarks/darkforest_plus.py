"""Makes `darkforest-plus`: games, a teacher's labels, training, and rounds on its own games.

Run it in a folder with the datasets `pro` and `kgs`. Repeat it to resume. `published` trains the
write-up's Darkforest on the professional games instead.
"""

import argparse
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import practice_games
from distilling import labelled, policy_of, stop_after, train_on

from goformer import Game, build_dataset, load_games, load_player, train
from goformer.data.loading import dataset_metadata

SLICES = {"pro": 16, "kgs": 9}  # about 4,000 games in a slice of each
Sizes = Mapping[int, tuple[int, int]]  # by board size: games, and the labelled positions of each


@dataclass(frozen=True, kw_only=True)
class Round:
    """New labelled games, and then training from the last round's network."""

    human: Sequence[int] = ()  # slices
    human_positions: int = 12
    weak_share: float = 0.3  # of those games, which playouts finish
    endings: Sequence[int] = ()  # slices, of whose counted games the last position is labelled
    teacher_games: Sizes = field(default_factory=dict)
    own_games: Sizes = field(default_factory=dict)
    keeps_earlier: bool = True  # the games of earlier rounds
    ranks: int = 1  # processes of one thread each
    training: Mapping[str, Any]


@dataclass(frozen=True)
class Preset:
    rounds: Sequence[Round]
    player: str = "precision=int8"
    training: dict[str, Any] = field(default_factory=lambda: {"use_cpu": True})


CPU = Preset(
    [
        Round(
            human=(0, 1),
            weak_share=0.2,
            teacher_games={9: (2000, 24), 13: (500, 60)},
            training={"max_steps": 2000, "learning_rate": 0.005, "bf16": True},
        ),
        Round(
            human=(2,),
            weak_share=0.2,
            endings=range(3, 9),
            own_games={9: (1200, 24), 13: (300, 48), 19: (500, 48)},
            training={"max_steps": 5000, "learning_rate": 0.004, "bf16": True},
        ),
        Round(
            human=range(3, 6),
            weak_share=0.2,
            endings=range(3),
            own_games={9: (2400, 24), 13: (300, 48), 19: (600, 48)},
            keeps_earlier=False,
            ranks=2,
            training={
                "config_overrides": "num_blocks=10",
                "max_steps": 4000,
                "learning_rate": 0.003,
                "per_device_train_batch_size": 20,
            },
        ),
        Round(
            human=(6,),
            weak_share=0.2,
            ranks=2,
            training={
                "max_steps": 5400,
                "learning_rate": 0.002,
                "per_device_train_batch_size": 24,
                "max_eval_games": 0,
            },
        ),
        Round(
            human=range(7, 11),
            weak_share=0.2,
            endings=range(3, 6),
            own_games={9: (7200, 24), 13: (1200, 48), 19: (640, 64)},
            keeps_earlier=False,
            ranks=2,
            training={
                "max_steps": 8400,
                "learning_rate": 0.002,
                "per_device_train_batch_size": 24,
                "max_eval_games": 0,
            },
        ),
    ]
)
GPU = Preset(
    [
        Round(
            human=range(5),
            human_positions=48,
            teacher_games={9: (8000, 32), 13: (3000, 48)},
            training={"preset": "small", "max_steps": 6000, "learning_rate": 0.005},
        ),
        Round(
            human=range(5, 9),
            human_positions=48,
            own_games={9: (8000, 32), 13: (3000, 48), 19: (3000, 96)},
            training={"max_steps": 20_000, "learning_rate": 0.004},
        ),
    ],
    player="device=cuda,precision=bfloat16",
    training={"bf16": True, "per_device_train_batch_size": 64, "dataloader_num_workers": 14},
)


def human(number: int, kind: Callable[[Iterable[Game]], Iterable[Game]]) -> Iterator[Game]:
    for dataset, slices in SLICES.items():
        yield from kind(itertools.islice(load_games(dataset, "train"), number, None, slices))


def self_play(player: str, size: int, games: int, seed: int) -> Iterator[Game]:
    return practice_games.self_play(policy_of(player), size, games, seed)


def endings(slices: Iterable[int]) -> Iterator[Game]:
    for n in slices:
        yield from human(n, partial(practice_games.endings, seed=n))


def new_parts(plan: Round, number: int, quick: str, careful: str, student: str) -> Iterator[str]:
    """The quick teacher labels the bulk. The other labels what is cheap, or matters most."""
    for n in plan.human:
        varied = partial(practice_games.human_games, weak_share=plan.weak_share, seed=n)
        yield labelled(f"human-{n}", partial(human, n, varied), quick, plan.human_positions)
    for name, player, sizes in (
        ("small", quick, plan.teacher_games),
        ("own", student, plan.own_games),
    ):
        for size, (games, positions) in sizes.items():
            judge = quick if name == "small" and size > 9 else careful
            source = partial(self_play, player, size, games, seed=number - 1)
            yield labelled(f"{name}-{size}-{number}", source, judge, positions)
    if plan.endings:
        yield labelled(f"endings-{number}", partial(endings, plan.endings), careful, 1)


def distil(preset: Preset, quick_teacher: str, teacher: str) -> str:
    quick, careful = (f"{network},{preset.player}" for network in (quick_teacher, teacher))
    load_player(careful)  # a missing file should show now
    credits = [line for source in SLICES for line in dataset_metadata(source)["credits"]]
    parts: Iterable[str] = ()  # made only once a round needs them
    student = None
    for number, plan in enumerate(preset.rounds, 1):
        added = new_parts(plan, number, quick, careful, f"{student},{preset.player}")
        parts = itertools.chain(parts, added) if plan.keeps_earlier else added
        dataset, model = f"labelled-{number}", f"plus-{number}"
        if not Path(model, "config.json").exists():
            parts = list(parts)
            if not Path(dataset).exists():
                build_dataset(parts, dataset, credit=credits)
            start: dict[str, Any] = {"init_from": student, "seed": number - 1} if student else {}
            train_on(
                "darkforest-plus",
                plan.ranks,
                dataset,
                model,
                {**plan.training, **preset.training, **start},
            )
        student = f"./{model}"
    return model


def published(**options: Any) -> str:
    """Tian and Zhu's network: 12 layers of 384 channels, and the next three moves."""
    settings = {"preset": "published", "num_train_epochs": 100, "learning_rate": 0.002}
    if not Path("published", "config.json").exists():
        train("darkforest", "pro", "published", **GPU.training | settings | options)
    return "published"


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("preset", choices=("cpu", "gpu", "published"))
    options.add_argument("--quick-teacher", default="b6c96.bin.gz", metavar="MODEL")
    options.add_argument("--teacher", default="b10c128.bin.gz", metavar="MODEL")
    options.add_argument("--minutes", type=float, help="then stop, with status 75")
    arguments = options.parse_args()
    stop_after(arguments.minutes)
    if arguments.preset == "published":
        print(published())
    else:
        preset = {"cpu": CPU, "gpu": GPU}[arguments.preset]
        print(distil(preset, arguments.quick_teacher, arguments.teacher))


if __name__ == "__main__":
    main()
