import pytest
import torch
from datasets import Dataset
from peft import LoraConfig
from training_runs import without_waits
from trl import DPOConfig, DPOTrainer, GRPOConfig, GRPOTrainer

import goformer
from goformer import Game, GoTokenizer

GAME = Game().play("D16", "Q4")
PROMPT = goformer.write_prompt(GAME)
PAIRS = Dataset.from_dict({"prompt": [PROMPT, ">"], "chosen": ["Kk", "Dd"], "rejected": ["Pp"] * 2})
QUICK = {"use_cpu": True, "bf16": False, "disable_tqdm": True, "save_strategy": "no"}


@pytest.fixture(autouse=True)
def _quickly():
    with without_waits():
        yield


def log_chances(model, prompt=PROMPT):
    with torch.no_grad():
        logits = model(**GoTokenizer()(prompt, return_tensors="pt")).logits
    return dict(
        zip(
            goformer.tokenizer.vocabulary.TOKENS, logits[0, -1].log_softmax(0).tolist(), strict=True
        )
    )


@pytest.mark.parametrize(
    ("name", "adapter"),
    [("goformer-19", None), ("goformer-plus", None), ("goformer-plus", LoraConfig)],
)
def test_dpo_scores_moves_as_the_model_does_and_learns_them(name, adapter, tmp_path):
    model = goformer.load_model(name)
    before = [log_chances(model, prompt) for prompt in PAIRS["prompt"]]
    settings = DPOConfig(tmp_path, max_steps=2, learning_rate=1e-4, logging_steps=1, **QUICK)
    trainer = DPOTrainer(
        model, args=settings, train_dataset=PAIRS, peft_config=adapter and adapter()
    )
    trainer.train()

    first = trainer.state.log_history[0]
    assert first["logps/chosen"] == pytest.approx((before[0]["Kk"] + before[1]["Dd"]) / 2, abs=1e-3)
    assert first["rewards/chosen"] == pytest.approx(0, abs=1e-4)  # so the reference agrees too
    trainer.save_model(tmp_path / "tuned")
    tuned = goformer.load_model(tmp_path / "tuned")
    after = log_chances(tuned)
    assert after["Kk"] - after["Pp"] > before[0]["Kk"] - before[0]["Pp"]
    assert tuned.config.judges == (name == "goformer-plus")


def test_the_judgement_is_held_while_trl_trains(tmp_path):
    model = goformer.load_model("goformer-plus")
    DPOTrainer(model, args=DPOConfig(tmp_path, **QUICK), train_dataset=PAIRS)
    ids = GoTokenizer()(f"{PROMPT}Kk", return_tensors="pt").input_ids

    def pull():
        model.zero_grad()
        (0 * model(ids, labels=ids, fused_lm_head=True).log_probs.sum()).backward()
        return model.norm.weight.grad.abs().sum()

    assert pull() < 1e-3
    model.norm.weight.data *= 1.5
    assert pull() > 1e-2


def test_grpo_with_a_beta_favours_the_moves_that_lose_least(tmp_path):
    goformer.register()
    points, rewarded = goformer.PointsReward(), {}

    def reward(prompts, completions, **columns):
        found = points(prompts, completions, **columns)
        rewarded.update(zip(completions, found, strict=True))
        return found

    settings = GRPOConfig(
        tmp_path, beta=0.04, max_completion_length=1, max_steps=1, learning_rate=2e-5, **QUICK
    )
    prompts = Dataset.from_dict({"prompt": [PROMPT], "komi": [6.5]})
    trainer = GRPOTrainer(str(goformer.checkpoint("goformer-19")), [reward], settings, prompts)
    before = log_chances(trainer.model)
    trainer.train()
    after, best, worst = (
        log_chances(trainer.model),
        *(f(rewarded, key=rewarded.get) for f in (max, min)),
    )
    assert -30 < rewarded[worst] < rewarded[best]
    assert after[best] - after[worst] > before[best] - before[worst]
