#!/usr/bin/env bash
# Makes the datasets and models behind the bundled checkpoints and the figures in docs/.
# Run it in a folder that holds pro.tar.xz, kgs.tar.xz, b6c96.bin.gz and b10c128.bin.gz, with KataGo
# installed. It takes about twenty-two core-hours.
set -euo pipefail

goformer data build pro.tar.xz -o pro --credit "Professional games collected by Andries Brouwer \
(CWI, homepages.cwi.nl/~aeb/go/games), who declares them public domain."
goformer data build kgs.tar.xz -o kgs --credit "KGS games collected by Ulrich Görtz \
(u-go.net/gamerecords), with KGS's permission."
python "$(dirname "$0")/pattern_games.py"
python "$(dirname "$0")/darkforest_plus.py" cpu
for split in validation test; do python "$(dirname "$0")/unseen_games.py" --split $split; done

# bf16 is 1.6 times as fast on a CPU with AVX-512 BF16. Leave it out on others.
goformer train darkforest --dataset pro --output_dir darkforest-19 --num_train_epochs 4.5 \
  --bf16 --use_cpu
# The two bundled networks are the folders darkforest-19-grown and goformer-19-retaught.
goformer train darkforest --dataset pro --output_dir darkforest-19-grown \
  --init_from ./darkforest-19 --config_overrides planes=chains,num_hidden_layers=12,num_moves=1 \
  --per_device_train_batch_size 8 --num_train_epochs 2 --learning_rate 0.002 --seed 1
goformer train goformer --dataset pro --output_dir goformer-19 --num_train_epochs 1
# The bundled GoFormer took its lessons from this script. For a new one, use `goformer data label`.
git -C "$(dirname "$0")" show 7e31b83:benchmarks/goformer_teacher.py >goformer_teacher.py
python goformer_teacher.py pro goformer-19-taught --init_from ./goformer-19 \
  --teacher ./darkforest-19
goformer train goformer --dataset pro --output_dir goformer-19-longer --num_train_epochs 1 \
  --init_from ./goformer-19-taught --learning_rate 0.002 --seed 1 --bf16 --use_cpu
python goformer_teacher.py pro goformer-19-retaught --games 4096 --epochs 5 \
  --init_from ./goformer-19-longer --teacher ./darkforest-19-grown --learning_rate 0.001 --bf16
python "$(dirname "$0")/goformer_plus.py" cpu
# This many passes cost a plain GPT about as much time as those four commands.
goformer train goformer --dataset pro --output_dir plain-gpt --model_type gpt2 \
  --num_train_epochs 4.5 --bf16 --use_cpu

goformer data selfplay -o selfplay-0 --games 4000
for method in uniform handwritten; do
  goformer train patterns --output_dir patterns-$method --method $method
done
goformer train patterns --dataset selfplay-0 --output_dir patterns-supervised \
  --num_train_epochs 2
goformer train patterns --dataset selfplay-0 --output_dir patterns-policy-gradient \
  --method policy_gradient --playouts 16
goformer train patterns --dataset selfplay-0 --output_dir patterns-balancing \
  --method balancing --init_from patterns-supervised --target_playouts 0 --playouts 16 \
  --learning_rate 0.05 --num_train_epochs 2

# The bundled `patterns` is the folder patterns-prior.
goformer train patterns --dataset small-9-3 --output_dir patterns-fights \
  --config_overrides reads_fights=true --num_train_epochs 2
goformer train patterns --dataset small-9-3 --output_dir patterns-taught --method balancing \
  --init_from ./patterns-fights --playouts 16 --learning_rate 0.05 --num_train_epochs 4
goformer train patterns --dataset small-9-3 --output_dir patterns-longer --method balancing \
  --init_from ./patterns-taught --learning_rate 0.03 --num_train_epochs 12 --seed 1
goformer train patterns --dataset pattern-games --output_dir patterns-prior --method prior \
  --init_from ./patterns-longer --learning_rate 0.015 --num_train_epochs 2

goformer data selfplay -o selfplay-1 --games 3000 --seed 1
goformer data build selfplay-0 selfplay-1 -o selfplay-9
goformer train ising --dataset selfplay-9 --output_dir ising-9
goformer train ising --dataset selfplay-9 --output_dir ising-9-baseline --baseline

for part in train:1000 validation:25 test:25; do
  goformer data ownership pro -o "owned-${part%:*}" --split "${part%:*}" --games "${part#*:}"
done
goformer data build owned-train owned-validation owned-test -o owned-19
goformer train ising --dataset owned-19 --output_dir ising-19-baseline --baseline
goformer train ising --dataset owned-19 --output_dir ising-19-pseudo --max_eval_games 0
goformer train ising --dataset owned-19 --output_dir ising-19 --init_from ising-19-pseudo \
  --method trainer --objective exact --per_device_train_batch_size 2 --max_steps 200 \
  --learning_rate 0.01 --max_eval_games 0

goformer train staged-ising --dataset pattern-games --output_dir ising-stages

# Games that no bundled model has learned from, for territory.py.
goformer data selfplay -o unseen-9 --games 1000 --seed 2
goformer data ownership pro -o unseen-19 --split test --games 200

# The demo's games: copy this file to data_scripts/.
goformer data selfplay -o selfplay-19 --games 200 --size 19
goformer convert selfplay-19 --to sgf -o demo_games.sgf
