#!/usr/bin/env bash
# Needs the datasets `pro` and `kgs`, and a KataGo network file, such as g170's b10c128.
# This makes the second edition from the first, which came from benchmarks/darkforest_plus.py at
# commit a68931f. The bundled run stopped its second training after 1,800 steps, and its lessons-1
# to lessons-7 kept the teacher's moves in lost ladders. It trained plus-12 to plus-16, and the last,
# on two ranks, each with half of a step's games. Its lessons-17 had the teacher in int8, and that
# and lessons-18 the student too.
set -euo pipefail
teacher=${1:?usage: darkforest-plus.sh NETWORK_FILE}
taught=(--teacher "$teacher,precision=winograd")
players=(--student darkforest-plus@1 "${taught[@]}")
batch=(--per_device_train_batch_size 12 --gradient_accumulation_steps 4)

goformer data build pro kgs -o human --overwrite
for seed in 1 2 3 4 5 6 7; do
  goformer data lessons human -o "lessons-$seed" "${players[@]}" --size 9 --size 13 --seed $seed
done
goformer data lessons human -o ladders "${players[@]}" --games 2400 --only-ladders --seed 8
goformer data build lessons-{1..4} -o lessons-a
goformer data build lessons-{1..7} -o lessons-b
goformer data build lessons-{4..7} ladders -o lessons-c

goformer train darkforest-plus --dataset lessons-a --output_dir plus-6 "${batch[@]}" \
  --init_from darkforest-plus@1 --revive --max_steps 900 --learning_rate 0.0005 \
  --lr_scheduler_type constant_with_warmup --warmup_steps 50
goformer train darkforest-plus --dataset lessons-b --output_dir plus-7 "${batch[@]}" \
  --init_from ./plus-6 --max_steps 2100 --learning_rate 0.0005 --warmup_steps 20 --seed 1
goformer train darkforest-plus --dataset lessons-c --output_dir plus-8 "${batch[@]}" \
  --init_from ./plus-7 --max_steps 420 --learning_rate 0.00016 --warmup_steps 20 --seed 2

for seed in 11 12; do
  goformer data lessons human -o "lessons-$seed" --student ./plus-8 "${taught[@]}" \
    --size 9 --size 13 --seed $seed
done
goformer data build lessons-b ladders lessons-11 lessons-12 -o lessons-d
goformer train darkforest-plus --dataset lessons-d --output_dir plus-9 "${batch[@]}" \
  --init_from ./plus-8 --max_steps 4000 --learning_rate 0.0006 --warmup_steps 50 --seed 3

for seed in 15 16; do
  goformer data lessons human -o "lessons-$seed" --student ./plus-9 "${taught[@]}" \
    --size 9 --size 13 --seed $seed
done
goformer data build lessons-d lessons-15 -o lessons-e
goformer data build lessons-e lessons-16 -o lessons-f
steady=(--learning_rate 0.0006 --lr_scheduler_type constant_with_warmup --warmup_steps 30)
goformer train darkforest-plus --dataset lessons-d --output_dir plus-10 "${batch[@]}" \
  --init_from ./plus-9 --max_steps 1500 "${steady[@]}" --seed 4
goformer train darkforest-plus --dataset lessons-e --output_dir plus-11 "${batch[@]}" \
  --init_from ./plus-10 --max_steps 600 "${steady[@]}" --seed 5
goformer train darkforest-plus --dataset lessons-f --output_dir plus-12 \
  --per_device_train_batch_size 12 --gradient_accumulation_steps 6 \
  --init_from ./plus-11 --max_steps 4000 --learning_rate 0.0007 --warmup_steps 30 --seed 6

wide_batch=(--per_device_train_batch_size 48 --gradient_accumulation_steps 2)
wide=(--dataset lessons-f "${wide_batch[@]}" --learning_rate 0.0008)
goformer train darkforest-plus --output_dir plus-13 "${wide[@]}" --init_from ./plus-12 \
  --max_steps 300 --lr_scheduler_type constant_with_warmup --warmup_steps 30 --seed 7
goformer train darkforest-plus --output_dir plus-14 "${wide[@]}" --init_from ./plus-13 \
  --max_steps 1200 --lr_scheduler_type constant_with_warmup --warmup_steps 20 --seed 8
goformer train darkforest-plus --output_dir plus-15 "${wide[@]}" --init_from ./plus-14 \
  --max_steps 3700 --max_grad_norm 30 --warmup_steps 20 --seed 9

players=(--student ./plus-15,precision=winograd "${taught[@]}")
for seed_and_games in 17:1000 18:1000 19:1800 20:900; do
  seed=${seed_and_games%:*}
  goformer data lessons human -o "lessons-$seed" "${players[@]}" --size 9 --size 13 \
    --seed "$seed" --games "${seed_and_games#*:}"
done
goformer data lessons human -o ladders-2 "${players[@]}" --games 900 --only-ladders --seed 21
goformer data label pro -o pro-labelled "${taught[@]}" --positions 12 --split train --games 6000
goformer data label kgs -o kgs-labelled "${taught[@]}" --positions 12 --split train --games 5000
goformer data build lessons-{17..20} ladders-2 pro-labelled kgs-labelled -o lessons-g
goformer train darkforest-plus --dataset lessons-g --output_dir plus-16 \
  "${wide_batch[@]}" --init_from ./plus-15 \
  --max_steps 3000 --learning_rate 0.0005 --max_grad_norm 30 --warmup_steps 20 --seed 10

for seed in 22 23; do
  goformer data lessons human -o "lessons-$seed" --student ./plus-16,precision=winograd \
    "${taught[@]}" --seed $seed --games 1500
done
goformer data build lessons-g lessons-22 lessons-23 -o lessons-h
goformer train darkforest-plus --dataset lessons-h --output_dir plus-17 \
  "${wide_batch[@]}" --init_from ./plus-16 \
  --max_steps 2300 --learning_rate 0.0004 --max_grad_norm 30 --warmup_steps 20 --seed 11

taught=(--teacher "$teacher,precision=int8")
players=(--student ./plus-17,precision=int8 "${taught[@]}")
for seed in 24 25 26; do
  goformer data lessons human -o "lessons-$seed" "${players[@]}" --seed $seed --games 1500
done
goformer data lessons human -o lessons-27 "${players[@]}" --seed 27 --games 1500 --size 9 --size 13
goformer data label human -o human-labelled "${taught[@]}" --positions 9 --split train \
  --games 16000 --seed 1
goformer data build lessons-{24..27} human-labelled -o lessons-i
goformer train darkforest-plus --dataset lessons-i --output_dir plus-18 \
  "${wide_batch[@]}" --init_from ./plus-17 \
  --max_steps 3800 --learning_rate 0.0004 --max_grad_norm 30 --warmup_steps 20 --seed 12

players=(--student ./plus-18,precision=int8 "${taught[@]}")
for seed in 31 32; do
  goformer data lessons human -o "lessons-$seed" "${players[@]}" --seed $seed --games 2000
done
goformer data lessons human -o ladders-3 "${players[@]}" --games 900 --only-ladders --seed 33
goformer data lessons human -o lessons-34 "${players[@]}" --seed 34 --games 1500 --size 9 --size 13
goformer data lessons human -o lessons-35 "${players[@]}" --seed 35 --games 2000 --size 13
goformer match ./plus-18,resign=0.01 ./plus-17,resign=0.01 --games 1000 --size 19 -o match-1
goformer match ./plus-18,resign=0.01 darkforest-plus@1,resign=0.01 --games 300 --size 19 -o match-2
goformer data build match-{1,2}/games -o own
goformer data label own -o own-labelled "${taught[@]}" --positions 48
goformer data label kgs -o kgs-labelled-2 "${taught[@]}" --positions 15 --split train \
  --games 18000 --seed 2
goformer data build lessons-{31,32,34,35} ladders-3 own-labelled kgs-labelled-2 lessons-i -o lessons-j
goformer train darkforest-plus --dataset lessons-j --output_dir my-darkforest-plus \
  "${wide_batch[@]}" --init_from ./plus-18 --config_overrides num_blocks=12,head_size=48 \
  --max_steps 5000 --learning_rate 0.0005 --max_grad_norm 30 --warmup_steps 60 --seed 13
