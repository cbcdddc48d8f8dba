#!/usr/bin/env bash
# Makes the datasets and models behind the bundled checkpoints and the figures in docs/.
# Run it in a folder that holds pro.tar.xz, with KataGo installed. It takes about 2.5 core-hours.
set -euo pipefail

goformer data build pro.tar.xz -o pro --credit "Professional games collected by Andries Brouwer \
(CWI, homepages.cwi.nl/~aeb/go/games), who declares them public domain."
goformer train goformer --dataset pro --output_dir goformer-19 --num_train_epochs 0.6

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

goformer data selfplay -o selfplay-1 --games 3000 --seed 1
goformer data build selfplay-0 selfplay-1 -o selfplay-9
goformer data ownership pro -o owned-train --split train --games 1000
goformer data ownership pro -o owned-test --split test --games 25
goformer data build owned-train owned-test -o owned-19
for run in 9:selfplay-9 19:owned-19; do
  goformer train ising --dataset "${run#*:}" --output_dir "ising-${run%:*}"
  goformer train ising --dataset "${run#*:}" --output_dir "ising-${run%:*}-baseline" --baseline
done

# The demo's games: copy this file to data_scripts/.
goformer data selfplay -o selfplay-19 --games 200 --size 19
goformer convert selfplay-19 --to sgf -o demo_games.sgf
