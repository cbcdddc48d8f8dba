#!/usr/bin/env bash
# Needs the datasets `pro` and `kgs`. It gives `goformer-19` a board head, and teaches it in rounds.
# This repeats the method, and not the run. The bundled weights came from
# benchmarks/goformer_plus.py at commit a68931f, which also played other opponents, and taught `>`
# to stand for skill.
set -euo pipefail
teacher=${1:-darkforest-plus}

goformer data build pro kgs -o human --overwrite
goformer data label human -o lessons-plus --teacher "$teacher" --games 1800
goformer train goformer --dataset lessons-plus --output_dir goformer-headed \
  --init_from goformer-19 --config_overrides num_candidates=0,num_board_blocks=4,judges=true \
  --per_device_train_batch_size 2 --max_steps 1800 --learning_rate 0.002
goformer improve goformer --output_dir my-goformer-plus --init_from ./goformer-headed \
  --teacher "$teacher" --dataset human --games 256 --rounds 20 --learning_rate 0.002
