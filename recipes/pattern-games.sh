#!/usr/bin/env bash
# The labelled datasets `small-games` and `pattern-games`. Needs the datasets `pro` and `kgs`, and a
# KataGo network file, such as g170's b6c96.
# This repeats the method, and not the games. Those of the bundled models came from
# benchmarks/pattern_games.py at commit a68931f, which also varied and spoiled the human games.
set -euo pipefail
teacher=${1:?usage: pattern-games.sh NETWORK_FILE},precision=int8

goformer data selfplay -o small-played --engine "$teacher" --size 9 --varied --games 4000
goformer data label small-played -o small-games --teacher "$teacher" --positions 40
for source in pro kgs; do
  goformer data label $source -o $source-labelled --teacher "$teacher" --split train \
    --games 4000 --positions 12
done
goformer data build small-games pro-labelled kgs-labelled -o pattern-games
