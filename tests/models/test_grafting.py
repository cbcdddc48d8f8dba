"""GoFormer's board head, started from a darkforest-plus."""

import pytest
import torch
from helpers import contents, random_game
from training_runs import QUICK

import goformer
from goformer import (
    DarkforestPlusConfig,
    DarkforestPlusModel,
    GoFormerConfig,
    GoformerError,
    GoFormerForCausalLM,
)
from goformer.hub.model_card import inherited_credits
from goformer.models.goformer.encoding import encode
from goformer.models.goformer.grafting import graft
from goformer.tokenizer.vocabulary import move_ids

SMALL = {"hidden_size": 16, "num_hidden_layers": 1, "num_candidates": 0, "board_width": 8}


@torch.no_grad()
def test_where_the_donor_reads_only_what_the_moves_show_the_head_gives_its_answers():
    torch.manual_seed(0)
    donor = DarkforestPlusModel(DarkforestPlusConfig(num_blocks=2, hidden_size=8, head_size=4))
    for weight in donor.parameters():
        weight.normal_(std=0.3)
    shown = torch.isin(torch.arange(29), torch.tensor([0, 1, 2, 7, 8, 9, 10, 11, 28]))
    donor.stem.weight[:, ~shown] = donor.stem_settings.weight[:] = 0
    donor.summary.weight[:, 12:] = 0
    model = GoFormerForCausalLM(
        GoFormerConfig(**SMALL, board_size=9, num_board_blocks=1, judges=True)
    )
    model.board_head.sight.presence_out.bias.fill_(100)  # it takes no stone for captured
    games = [random_game(9, 12, seed) for seed in range(30)]
    held_out, *games = [game for game in games if not any(game.board().captures.values())]

    graft(model.eval(), donor, games)
    ids = torch.from_numpy(encode(held_out, None).ids)[None]
    output, moves = model(ids, output_judgement=True), torch.tensor(move_ids(9))
    first_look = model(ids, studied=torch.zeros_like(ids).bool()).logits
    wanted = donor(**goformer.DarkforestPlusFeatureExtractor()(held_out, return_tensors="pt"))
    kept = model.config.first_look_weight
    mixed = kept * first_look[0, -1, moves] + (1 - kept) * wanted.logits[0]
    assert wanted.logits.std() > 0.2 and wanted.ownership.std() > 0.2
    torch.testing.assert_close(output.logits[0, -1, moves], mixed, atol=0.05, rtol=0)
    torch.testing.assert_close(output.ownership[0, -1], wanted.ownership[0], atol=0.05, rtol=0)


def test_training_saves_the_new_shape_and_the_donors_credits(labelled, tmp_path):
    overrides = "hidden_size=16,num_hidden_layers=1"
    options = QUICK | {"max_steps": 1, "board_from": "darkforest-plus"}
    with pytest.raises(GoformerError, match="has a board head"):
        goformer.train("goformer", labelled, tmp_path, config_overrides=overrides, **options)
    overrides += ",num_board_blocks=1,judges=true"
    goformer.train("goformer", labelled, tmp_path, config_overrides=overrides, **options)
    donor = goformer.load_model("darkforest-plus")
    assert len(goformer.load_model(tmp_path).board_head.blocks) == len(donor.blocks) > 1
    assert set(inherited_credits(str(tmp_path))) > set(inherited_credits("darkforest-plus"))


def test_the_donor_is_not_overwritten(labelled, tmp_path):
    goformer.load_model("darkforest-plus").save_pretrained(tmp_path)
    before = contents(tmp_path)
    overrides = "hidden_size=16,num_hidden_layers=1,num_board_blocks=1,judges=true"
    options = QUICK | {"board_from": str(tmp_path), "config_overrides": overrides}
    with pytest.raises(GoformerError, match="is an input"):
        goformer.train("goformer", labelled, tmp_path, overwrite=True, **options)
    assert contents(tmp_path) == before
