#!/usr/bin/env bash
# Needs the dataset `pro`. Leave out --bf16 on a CPU without AVX-512 BF16.
# This repeats the method, and not the run. The bundled weights took their two lessons from
# benchmarks/goformer_teacher.py at commit 7e31b83, the first from a smaller Darkforest.
set -euo pipefail

# This step is slow: the teacher has no judgement, so playouts judge each position.
goformer data label pro -o lessons-19 --teacher darkforest-19 --games 4096
goformer train goformer --dataset pro --output_dir goformer-first --num_train_epochs 1
goformer train goformer --dataset lessons-19 --output_dir goformer-taught --num_train_epochs 1 \
  --init_from ./goformer-first
goformer train goformer --dataset pro --output_dir goformer-longer --num_train_epochs 1 \
  --init_from ./goformer-taught --learning_rate 0.002 --seed 1 --bf16 --use_cpu
goformer train goformer --dataset lessons-19 --output_dir my-goformer-19 --num_train_epochs 5 \
  --init_from ./goformer-longer --learning_rate 0.001 --bf16 --use_cpu
