# npm start -- train examples/own-rewards/job.yaml
# npm start -- grade examples/own-rewards/replies.jsonl --job examples/own-rewards/job.yaml
model: HuggingFaceTB/SmolLM2-135M-Instruct
data:
  train: problems.jsonl
  eval: held-out.jsonl
  system: Solve the problem. End your reply with the number and what it counts.
rewards:
  - trl_rewards.py:last_number
  - { path: style.ts, weight: 0.25, options: { maxSentences: 2 } }
  - { path: style.ts:shortest, weight: 0.1 }
steps: 10
sampling:
  maxTokens: 48
