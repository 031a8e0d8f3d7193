#!/usr/bin/env bash
# Probes, trains, reports, exports, and asks llama.cpp. Arguments go to `cohort train`.
source "$(dirname "$0")/../shell.sh"
need python3 curl llama-server

cohort train "$here/job.yaml" --probe "$@"
cohort train "$here/job.yaml" --out "$out/run" "$@"
cohort report "$out/run" --out "$out/report"
cohort export "$out/run" --format gguf --out "$out/gguf"

sockets=$(mktemp -d)
background llama llama-server -m "$out/gguf/model.gguf" --host "$sockets/http.sock" -c 512
llama() { curl -sS --fail --unix-socket "$sockets/http.sock" "http://localhost$1" "${@:2}"; }
await llama-server llama /health

# A GGUF file does not hold the job's system message, so each request brings it.
system=$(jq -r .data.system "$out/run/job.json")
jq -cs '(last.step) as $last | .[] | select(.split == "eval" and .step == $last)' "$out/run/samples.jsonl" |
  while read -r sample; do
    jq --arg system "$system" '{
      messages: [{role: "system", content: $system}, {role: "user", content: .prompt}],
      temperature: 0,
      max_tokens: 4
    }' <<< "$sample" |
      llama /v1/chat/completions --data-binary @- |
      jq -c --argjson sample "$sample" '($sample | {prompt, gold, cohort: .reply}) + {llama: .choices[0].message.content}'
  done > "$out/replies.jsonl"
rm -r "$sockets"

jq -s '{
  tickets: length,
  right: map(select(.gold == (.llama | ascii_downcase | gsub("^\\W+|\\W+$"; "")))) | length,
  asCohort: map(select(.llama == .cohort)) | length
}' "$out/replies.jsonl" | tee "$out/llama.json"

expect "held-out accuracy rose by 60 points" '.accuracyAfter - .accuracyBefore >= 0.6' "$out/run/summary.json"
expect "llama.cpp routes 80% of the held-out tickets" '.tickets == 40 and .right >= 32' "$out/llama.json"
expect "it gives Cohort's own reply to 90%" '.asCohort >= 36' "$out/llama.json"
