"""`accelerate launch -m goformer.training RECIPE ...`, the same as `goformer train RECIPE ...`."""

import runpy
import sys

if __name__ == "__main__":
    sys.argv.insert(1, "train")
    runpy.run_module("goformer", run_name="__main__")
