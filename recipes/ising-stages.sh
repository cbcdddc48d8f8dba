#!/usr/bin/env bash
# Needs the datasets of pattern-games.sh.
set -euo pipefail

goformer train staged-ising --dataset pattern-games --output_dir my-ising-stages
