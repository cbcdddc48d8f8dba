#!/usr/bin/env bash
# Needs the datasets of pattern-games.sh.
set -euo pipefail

goformer train patterns --dataset small-games --output_dir patterns-fights \
  --config_overrides reads_fights=true --num_train_epochs 2
goformer train patterns --dataset small-games --output_dir patterns-taught --method balancing \
  --init_from ./patterns-fights --playouts 16 --learning_rate 0.05 --num_train_epochs 4
goformer train patterns --dataset small-games --output_dir patterns-longer --method balancing \
  --init_from ./patterns-taught --playouts 32 --learning_rate 0.03 --num_train_epochs 12 --seed 1
goformer train patterns --dataset pattern-games --output_dir my-patterns --method prior \
  --init_from ./patterns-longer --learning_rate 0.015 --num_train_epochs 2
