#!/usr/bin/env bash
# data_scripts/demo_games.sgf. Needs KataGo's program, and a network file.
set -euo pipefail
network=${1:?usage: demo-games.sh NETWORK_FILE}

goformer data selfplay -o selfplay-19 --games 200 --size 19 --network "$network"
goformer convert selfplay-19 --to sgf -o demo_games.sgf
