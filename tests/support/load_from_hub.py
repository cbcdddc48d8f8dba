"""Loads the pushed repositories in a new process, and prints their outputs as JSON.

With `remote`, goformer cannot be imported, and the repositories' own code runs in its place.
"""

import json
import sys

import torch
from transformers import AutoModel, AutoModelForCausalLM, AutoTokenizer, pipeline

PROMPT = "1. >Dp Ra 2. >"


@torch.no_grad()
def outputs(source, remote=False):
    """`source` maps a name to a repository or a folder."""
    seeded = torch.Generator().manual_seed(0)
    prompt = AutoTokenizer.from_pretrained(source("tokenizer"))(PROMPT, return_tensors="pt")
    inputs = {
        "goformer": prompt,
        "gpt2": prompt,
        "darkforest": {"planes": torch.rand(1, 33, 5, 5, generator=seeded)},
        "ising": {"stones": torch.randint(-1, 2, (1, 9, 9), generator=seeded)},
    }
    if not remote:
        shapes, contexts = torch.randint(1000, (2, 1, 25), generator=seeded)
        inputs["patterns"] = {"shapes": shapes, "contexts": contexts}
    found = {}
    for name, given in inputs.items():
        auto = AutoModelForCausalLM if given is prompt else AutoModel
        model = auto.from_pretrained(source(name), trust_remote_code=remote and name != "gpt2")
        found[name] = model(**given)[0].flatten().tolist()
    features = pipeline("feature-extraction", source("goformer"), trust_remote_code=remote)
    found["features"] = features(PROMPT)[0][-1]
    go = pipeline("go-move", source("goformer"), trust_remote_code=remote)
    found["moves"] = [each["probability"] for each in go(["C3"])]
    generate = pipeline("text-generation", source("goformer"), trust_remote_code=remote)
    return found | {"text": generate(PROMPT)[0]["generated_text"]}


if __name__ == "__main__":
    import datasets

    datasets.config.USE_PARQUET_EXPORT = False
    if is_remote := sys.argv[1] == "remote":
        sys.modules["goformer"] = None
    else:
        import goformer

        goformer.register()
    ids = list(datasets.load_dataset("ann/games")["test"]["id"])
    print(json.dumps(outputs("ann/{}".format, is_remote) | {"ids": ids}))
