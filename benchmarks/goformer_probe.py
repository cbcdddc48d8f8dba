"""Whether GoFormer knows the board: linear probes of a trained and an untrained model."""

import itertools
from collections.abc import Iterable

import numpy as np
import torch
from common import parser
from torch import Tensor
from torch.nn.functional import cross_entropy

from goformer import Game, GoFormerForCausalLM, load_games, load_model
from goformer.models.goformer.encoding import encode
from goformer.models.goformer.memory import GoFormerMemory, color_signs

POINTS, IGNORED = 361, -100
EVERY = 10  # neighbouring positions are too alike to add much


@torch.no_grad()
def observe(model: GoFormerForCausalLM, games: Iterable[Game]) -> dict[str, Tensor]:
    """The last hidden state, the memories at each point, and the truth, in sampled positions."""
    memories: list[Tensor] = []

    def keep(module: GoFormerMemory, inputs: tuple, states: Tensor) -> None:
        memories.append((states * color_signs(inputs[1], module.channels, states.dtype))[0])

    layers = [module for module in model.modules() if isinstance(module, GoFormerMemory)]
    hooks = [layer.register_forward_hook(keep) for layer in layers]
    found: dict[str, list[Tensor]] = {"hidden": [], "memory": [], "stones": [], "captured": []}
    for number, game in enumerate(games):
        ids, places = encode(game, None)
        memories.clear()
        output = model(torch.from_numpy(ids)[None], use_cache=False, output_hidden_states=True)
        memory, board = torch.cat(memories, 1), game.upto(0).board()
        played = board.stones.ravel() != 0
        for count, (move, place) in enumerate(zip(game.moves, places, strict=True), number):
            board.replay([move])
            stones = board.stones.ravel() * -move.color.sign  # +1 for the side to move
            played |= stones != 0
            if count % EVERY == 0:
                found["hidden"].append(model.norm(output.hidden_states[-1][0, place]))
                found["memory"].append(memory[place, :, :POINTS].T.clone())
                found["stones"].append(torch.tensor(stones + 1).long())
                found["captured"].append(torch.tensor(np.where(played, stones == 0, IGNORED)))
    for hook in hooks:
        hook.remove()
    return {name: torch.stack(values) for name, values in found.items()}


def probe(inputs: Tensor, truth: Tensor, test_inputs: Tensor, test_truth: Tensor) -> float:
    """The mean of the classes' recalls, so that calling every point empty scores as chance does.

    A hidden state gets weights for each point; the memories share theirs between points.
    """
    classes = int(truth.max()) + 1
    linear = torch.nn.Linear(inputs.shape[-1], classes * (POINTS if inputs.dim() == 2 else 1))
    mean, spread = (f(inputs.flatten(0, -2), 0) for f in (torch.mean, torch.std))
    balance = 1 / truth[truth != IGNORED].bincount()

    def logits(values: Tensor) -> Tensor:
        return linear((values - mean) / spread).view(len(values), POINTS, classes).mT

    optimizer = torch.optim.AdamW(linear.parameters(), weight_decay=0.1)
    steps, rate = 600, 0.005 if inputs.dim() == 2 else 0.05
    for step in range(steps):
        optimizer.param_groups[0]["lr"] = rate * (1 - step / steps)
        batch = torch.randint(len(inputs), (128,))
        optimizer.zero_grad()
        cross_entropy(logits(inputs[batch]), truth[batch], balance).backward()
        optimizer.step()
    guesses = logits(test_inputs).argmax(1)
    return float(np.mean([(guesses[test_truth == n] == n).float().mean() for n in range(classes)]))


def main() -> None:
    options = parser(__doc__)
    options.add_argument("dataset")
    options.add_argument("--model", default="goformer-19")
    arguments = options.parse_args()
    torch.manual_seed(0)
    trained = load_model(arguments.model)
    assert isinstance(trained, GoFormerForCausalLM)

    def games(split: str, count: int) -> Iterable[Game]:
        every = load_games(arguments.dataset, split)
        return itertools.islice((game for game in every if game.size == 19), count)

    for name, model in ("trained", trained), ("untrained", type(trained)(trained.config).eval()):
        fit, test = observe(model, games("validation", 400)), observe(model, games("test", 100))
        for source, target in itertools.product(("hidden", "memory"), ("stones", "captured")):
            recall = probe(fit[source], fit[target], test[source], test[target])
            print(f"{name}, {target} from {source}: {recall:.1%}", flush=True)


if __name__ == "__main__":
    main()
