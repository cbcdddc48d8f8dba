"""Fine-tunes GoFormer on its own games, with another model's probabilities as the targets."""

import random
import shlex
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from common import parser
from datasets import load_dataset
from tqdm import tqdm, trange
from transformers import DynamicCache, PreTrainedModel

from goformer import Board, Color, Game, GoFormerCollator, GoTokenizer, evaluate, load_model
from goformer.hub.model_card import inherited_credits, model_card
from goformer.models.goformer.encoding import encode
from goformer.players import load_policy
from goformer.rules import index_maps
from goformer.tokenizer.vocabulary import PAD_ID, START_ID
from goformer.training.muon import Muon

POINTS, MOVES, TEMPERATURE = 361, 280, 0.6
OWN_GAMES, PRO_GAMES = 6, 2  # in each step; the professional ones keep it from forgetting


@torch.inference_mode()
def own_games(model: PreTrainedModel, count: int) -> list[Game]:
    """Played side by side, which is many times faster than in the arena. Nobody passes."""
    boards, cache = [Board() for _ in range(count)], DynamicCache()
    tokens = torch.full((count, 1), START_ID)
    for _ in range(MOVES):
        logits = model(tokens, cache=cache).logits[:, -1, :POINTS]
        legal = torch.from_numpy(np.stack([board.legal_mask()[:POINTS] for board in boards]))
        tokens = (logits / TEMPERATURE).masked_fill(~legal, -torch.inf).softmax(1).multinomial(1)
        for board, token in zip(boards, tokens.flatten().tolist(), strict=True):
            board.push(token)
        memory: Any
        for memory in cache.layers[2::2]:  # its past serves only to take moves back
            memory.keys, memory.values = memory.keys[:, :, -1:], memory.values[:, :, -1:]
    return [replace(Game(), moves=board.moves) for board in boards]


def taught_loss(model: PreTrainedModel, lessons: list[tuple[Game, torch.Tensor]]) -> torch.Tensor:
    symmetries = [random.randrange(8) for _ in lessons]
    texts = [
        encode(game, random.choice(list(Color)), symmetry)
        for (game, _), symmetry in zip(lessons, symmetries, strict=True)
    ]
    ids = [torch.from_numpy(text.ids) for text in texts]
    logits = model(torch.nn.utils.rnn.pad_sequence(ids, True, PAD_ID)).logits.log_softmax(-1)
    losses = [
        -(row[text.places - 1][:, index_maps(19)[symmetry].tolist()] * targets).sum(1).mean()
        for row, text, symmetry, (_, targets) in zip(
            logits, texts, symmetries, lessons, strict=True
        )
    ]
    return torch.stack(losses).mean()


def main() -> None:
    options = parser(__doc__)
    options.add_argument("dataset")
    options.add_argument("output")
    options.add_argument("--init_from", default="goformer-19")
    options.add_argument("--teacher", default="darkforest-19")
    options.add_argument("--games", type=int, default=1024)
    options.add_argument("--epochs", type=int, default=3)
    options.add_argument("--learning_rate", type=float, default=5e-4)
    options.add_argument("--bf16", action="store_true")
    arguments = options.parse_args()
    random.seed(0)
    torch.manual_seed(0)
    model, teacher = load_model(arguments.init_from), load_policy(arguments.teacher)
    precision = torch.autocast("cpu", enabled=arguments.bf16)
    games = [game for _ in trange(arguments.games // 64) for game in own_games(model, 64)]
    with precision:
        lessons = [(game, torch.from_numpy(teacher.replay(game)).float()) for game in tqdm(games)]

    rows = load_dataset(arguments.dataset, split="train")
    rows = rows.filter(lambda size: size == 19, input_columns="size")
    collator, steps = GoFormerCollator(), arguments.epochs * len(lessons) // OWN_GAMES
    optimizer = Muon(model.train(), arguments.learning_rate, weight_decay=0, fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, steps)
    for _ in trange(steps):
        batch = collator([rows[random.randrange(len(rows))] for _ in range(PRO_GAMES)])
        with precision:
            loss = PRO_GAMES * model(**batch).loss
            loss = loss + OWN_GAMES * taught_loss(model, random.sample(lessons, OWN_GAMES))
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
    model.save_pretrained(arguments.output)
    GoTokenizer().save_pretrained(arguments.output)
    command, credits = shlex.join(["python", *sys.argv]), inherited_credits(arguments.init_from)
    card = model_card(model, arguments.output, command, arguments.dataset, credits, {})
    Path(arguments.output, "README.md").write_text(card)
    for name in arguments.init_from, arguments.output:
        print(name, evaluate(name, arguments.dataset, split="validation", max_games=200))


if __name__ == "__main__":
    main()
