"""On two ranks, interrupts each recipe after a checkpoint and runs it again."""

import json
import sys
from pathlib import Path

from torch import distributed
from transformers import Trainer

import goformer

RUNS = {
    "goformer": ("goformer", {"streaming": True}),
    "darkforest": ("darkforest", {}),
    "patterns": ("patterns", {}),
    "balancing": ("patterns", {"method": "balancing", "playouts": 4, "target_playouts": 20}),
    "ising": ("ising", {"method": "trainer"}),
}
SETTINGS = {"use_cpu": True, "per_device_train_batch_size": 2, "max_eval_games": 1}


class Interruption(Exception):
    pass


def main(dataset, folder):
    step, steps, report = Trainer.training_step, [], {}

    def watched(trainer, *arguments, **options):
        steps.append(trainer.state.global_step)
        if len(steps) == 4:
            raise Interruption
        weights = sum(float(p.detach().double().sum()) for p in trainer.model.parameters())
        report[name] = {"steps": steps.copy(), "weights": weights, "ranks": trainer.args.world_size}
        return step(trainer, *arguments, **options)

    Trainer.training_step = watched
    for name, (recipe, options) in RUNS.items():
        steps.clear()
        for _ in range(2):
            try:
                goformer.train(
                    recipe, dataset, folder / name, max_steps=4, save_steps=2, **SETTINGS, **options
                )
            except Interruption:
                distributed.barrier()
    goformer.train("ising", dataset, folder / "lbfgs", **SETTINGS)
    (folder / f"rank-{distributed.get_rank()}.json").write_text(json.dumps(report))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
