#!/usr/bin/env bash
# Needs the datasets `pro` and `kgs`, and a KataGo network file, such as g170's b10c128.
# This repeats the method, and not the run. The bundled weights came from
# benchmarks/darkforest_plus.py at commit a68931f, with b6c96 and b10c128 as teachers.
set -euo pipefail
teacher=${1:?usage: darkforest-plus.sh NETWORK_FILE}

goformer data build pro kgs -o human --overwrite
goformer improve darkforest-plus --output_dir my-darkforest-plus --dataset human \
  --teacher "$teacher,precision=int8" --config_overrides num_blocks=10 \
  --size 9 --size 13 --size 19 --games 1000 --rounds 30
