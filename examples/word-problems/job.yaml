# npm start -- train examples/word-problems/job.yaml
# The problems were generated from three templates.
model: HuggingFaceTB/SmolLM2-135M-Instruct
data:
  train: problems.jsonl
  eval: held-out.jsonl
  system: Solve the problem. End your reply with the number and what it counts.
rewards:
  - number
  - { path: names-the-unit.ts, weight: 0.25 }
steps: 10
sampling:
  maxTokens: 48
