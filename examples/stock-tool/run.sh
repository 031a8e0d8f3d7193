#!/usr/bin/env bash
# Trains, shows a held-out episode, and checks the gain. Arguments go to `cohort train`.
source "$(dirname "$0")/../shell.sh"

cohort train "$here/job.yaml" --out "$out" "$@"
jq -rs 'last | .prompt, .transcript[].content, "reward \(.reward)"' "$out/samples.jsonl"

expect "SFT taught the call" '.rewardPartsAfterSft.lookedUp >= 0.8' "$out/summary.json"
expect "GRPO raised the held-out reward by 0.2" '.rewardAfter - .rewardAfterSft >= 0.2' "$out/summary.json"
