#!/usr/bin/env bash
# Needs KataGo's program, and a network file. That of the bundled model was g170's b6c96.
set -euo pipefail
network=${1:?usage: ising-9.sh NETWORK_FILE}

goformer data selfplay -o selfplay-0 --games 4000 --network "$network"
goformer data selfplay -o selfplay-1 --games 3000 --seed 1 --network "$network"
goformer data build selfplay-0 selfplay-1 -o selfplay-9
goformer train ising --dataset selfplay-9 --output_dir my-ising-9
