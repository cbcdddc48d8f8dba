#!/usr/bin/env bash
# The models and games that benchmarks/ compares with. Run ising-9.sh and ising-19.sh first.
set -euo pipefail
network=${1:?usage: baselines.sh NETWORK_FILE}

# This many passes cost a plain GPT about as much time as `goformer-19` took.
goformer train goformer --dataset pro --output_dir plain-gpt --model_type gpt2 \
  --num_train_epochs 4.5 --bf16 --use_cpu

for method in uniform handwritten; do
  goformer train patterns --output_dir patterns-$method --method $method
done
goformer train patterns --dataset selfplay-0 --output_dir patterns-supervised --num_train_epochs 2
goformer train patterns --dataset selfplay-0 --output_dir patterns-policy-gradient \
  --method policy_gradient --playouts 16
goformer train patterns --dataset selfplay-0 --output_dir patterns-balancing \
  --method balancing --init_from ./patterns-supervised --target_playouts 0 --playouts 16 \
  --learning_rate 0.05 --num_train_epochs 2

goformer train ising --dataset selfplay-9 --output_dir ising-9-baseline --baseline
goformer train ising --dataset owned-19 --output_dir ising-19-baseline --baseline

# Games that no bundled model has learned from.
goformer data selfplay -o unseen-9 --games 1000 --seed 2 --network "$network"
goformer data ownership pro -o unseen-19 --split test --games 200 --network "$network"
