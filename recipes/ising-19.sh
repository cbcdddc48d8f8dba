#!/usr/bin/env bash
# Needs the dataset `pro`, KataGo's program, and a network file. That of the bundled model was
# g170's b6c96.
set -euo pipefail
network=${1:?usage: ising-19.sh NETWORK_FILE}

for part in train:1000 validation:25 test:25; do
  goformer data ownership pro -o "owned-${part%:*}" --split "${part%:*}" --games "${part#*:}" \
    --network "$network"
done
goformer data build owned-train owned-validation owned-test -o owned-19
goformer train ising --dataset owned-19 --output_dir ising-19-pseudo --max_eval_games 0
goformer train ising --dataset owned-19 --output_dir my-ising-19 --init_from ./ising-19-pseudo \
  --method trainer --objective exact --per_device_train_batch_size 2 --max_steps 200 \
  --learning_rate 0.01 --max_eval_games 0
