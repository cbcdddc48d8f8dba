"""What fine-tuning a judge on one person's unlabelled games does to its leads, and to its moves.

Leads are compared with a reference network's, in every ninth position of held-out 19×19 games of
anyone, and of 9×9 games that the reference plays. Moves are those of the person's held-out games.
"""

import itertools
import tempfile
from collections.abc import Iterable
from typing import Any

import numpy as np
from common import parser
from datasets import Dataset, Features

import goformer
from goformer import Game, evaluate, load_games, load_player, play_game
from goformer.data import to_row
from goformer.data.schema import SCHEMA
from goformer.models.registry import kind_of_type
from goformer.players import load_policy

BATCH = 8


def positions(games: Iterable[Game]) -> list[Game]:
    return [game.upto(n) for game in games for n in range(len(game.moves), 0, -9)]


def leads(model: str, games: list[Game]) -> np.ndarray:
    policy: Any = load_policy(model)
    return policy.evaluate(games).black_leads


def small_games(reference: str, count: int) -> list[Game]:
    with load_player(f"{reference},temperature=1,seed=0") as player:
        return [play_game(player, player, Game(size=9)) for _ in range(count)]


def tune(start: str, rows: Dataset, folder: str, player: str, steps: int, lora: bool) -> None:
    model = goformer.load_model(start)
    kind = kind_of_type(model.config.model_type)
    flags: dict[str, Any] = {"max_steps": steps, "per_device_train_batch_size": BATCH}
    flags |= {"disable_tqdm": True}
    if not lora:
        flags |= {"init_from": start, "player": player, "max_eval_games": 0}
        goformer.train(kind.name, rows, folder, **flags)
        return
    from peft import LoraConfig, get_peft_model
    from transformers import Trainer, TrainingArguments

    collator = kind.recipe()(player=player).collator(model, augment=True)
    arguments = TrainingArguments(folder, learning_rate=1e-3, remove_unused_columns=False, **flags)
    trainer = Trainer(get_peft_model(model, LoraConfig()), arguments, collator, rows)
    trainer.train()
    trainer.save_model()


def main() -> None:
    options = parser(__doc__)
    options.add_argument("dataset")
    options.add_argument("player")
    options.add_argument("model", nargs="?", default="darkforest-plus")
    options.add_argument("--reference", default="b10c128.bin.gz")
    options.add_argument("--steps", type=int, nargs="+", default=[60, 600])
    options.add_argument("--games", type=int, default=120, help="to learn from")
    options.add_argument("--split", default="test")
    options.add_argument("--lora", action="store_true", help="by peft and a stock Trainer")
    given = options.parse_args()
    player = given.player

    def games(split: str, count: int, of: str | None = None) -> list[Game]:
        every = (game for game in load_games(given.dataset, split) if game.size == 19)
        return list(itertools.islice((g for g in every if not of or g.color_of(of)), count))

    rows = [to_row(game) for game in games("train", given.games, player)]
    theirs = games(given.split, 20, player)
    judged = {19: positions(games(given.split, 30))}
    if not load_policy(given.model).board_size:
        judged[9] = positions(small_games(given.reference, 20))
    truth = {size: leads(given.reference, each) for size, each in judged.items()}
    print(f"{len(rows)} games learned; positions: { {n: len(v) for n, v in truth.items()} }")

    def report(label: str, model: str) -> None:
        errors = {n: np.median(np.abs(leads(model, judged[n]) - truth[n])) for n in judged}
        moves = evaluate(model, theirs, player=player, progress=False)
        print(
            f"{label}: median error in lead",
            ", ".join(f"{error:.2f} on {n}×{n}" for n, error in errors.items()),
            f"; top-1 {moves['top1']:.1%}, {moves['nats_per_move']:.3f} nats, of {moves['moves']}",
            flush=True,
        )

    report("start", given.model)
    for steps in given.steps:
        with tempfile.TemporaryDirectory() as folder:
            table = Dataset.from_list(rows, Features.from_arrow_schema(SCHEMA))
            tune(given.model, table, folder, player, steps, given.lora)
            report(f"{steps} steps", folder)


if __name__ == "__main__":
    main()
