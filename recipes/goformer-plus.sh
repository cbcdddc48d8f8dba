#!/usr/bin/env bash
# Needs the datasets `human`, `lessons-d` and `lessons-12`, and the model `plus-8`, all of which
# darkforest-plus.sh makes; and the same KataGo network file.
# This makes the second edition from the first, which came from benchmarks/goformer_plus.py at
# commit a68931f.
set -euo pipefail
teacher=${1:?usage: goformer-plus.sh NETWORK_FILE}
batch=(--per_device_train_batch_size 4 --gradient_accumulation_steps 3)

goformer train goformer --dataset lessons-d --output_dir grafted "${batch[@]}" \
  --init_from goformer-plus@1 --board_from ./plus-8 --max_steps 800 --learning_rate 0.0004 \
  --warmup_steps 20
goformer data lessons human -o own --student ./grafted --teacher "$teacher,precision=winograd" \
  --games 160 --seed 31
goformer data build own lessons-12 -o own-mixed
goformer train goformer --dataset own-mixed --output_dir my-goformer-plus "${batch[@]}" \
  --init_from ./grafted --num_train_epochs 1 --learning_rate 0.00012 --warmup_steps 10 --seed 1
