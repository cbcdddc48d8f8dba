#!/usr/bin/env bash
# Needs the dataset `pro`. Leave out --bf16 on a CPU without AVX-512 BF16.
set -euo pipefail

goformer train darkforest --dataset pro --output_dir darkforest-small --num_train_epochs 4.5 \
  --bf16 --use_cpu
goformer train darkforest --dataset pro --output_dir my-darkforest-19 \
  --init_from ./darkforest-small --config_overrides planes=chains,num_hidden_layers=12,num_moves=1 \
  --per_device_train_batch_size 8 --num_train_epochs 2 --learning_rate 0.002 --seed 1
