# Start `node examples/own-rewards/endpoint.mjs`, and a chat server for the judge. Then:
# COHORT_SERVERS_FILE=examples/own-rewards/servers.yaml npm start -- train examples/own-rewards/served.yaml
model: HuggingFaceTB/SmolLM2-135M-Instruct
data:
  train: problems.jsonl
rewards:
  - number
  - { type: http, server: units, weight: 0.25 }
  - type: judge
    server: judge
    model: Qwen/Qwen2.5-7B-Instruct
    rubric: The reply shows the sum that leads to its answer, and says nothing else.
    weight: 0.5
steps: 10
sampling:
  maxTokens: 48
