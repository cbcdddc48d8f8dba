"""Runs exported folders where goformer cannot be imported, and prints their answers as JSON."""

import contextlib
import io
import json
import re
import sys
from pathlib import Path

from transformers import AutoModel, AutoProcessor

sys.modules["goformer"] = None
records, answers = json.loads(Path("records.json").read_text()), {}
for name in sys.argv[1:]:
    snippet = re.search(r"(?s)```python\n(.*?)```", Path(name, "README.md").read_text())[1]
    names, printed = {}, io.StringIO()
    with contextlib.redirect_stdout(printed):
        exec(snippet, names)
    answers[name] = {"printed": printed.getvalue(), "found": names["go"](records[name])}
    if Path(name, "preprocessor_config.json").exists():
        extractor = AutoProcessor.from_pretrained(name, trust_remote_code=True)
        answers[name]["extractor"] = type(extractor).__name__
    if name == "darkforest-19":  # from a folder, each class has a copy of the code to compile
        model = AutoModel.from_pretrained(name, trust_remote_code=True)
        logits = model(**extractor(records[name][0], return_tensors="pt")).logits
        answers[name]["best"] = logits[0, 0].argmax().item()
print(json.dumps(answers))
