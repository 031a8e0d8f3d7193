model: HuggingFaceTB/SmolLM2-135M-Instruct
data:
  train: questions.csv
  eval: held-out.csv
environment: { path: stock.ts, maxTurns: 2 }
rewards:
  - { type: environment, name: right }
  - { type: environment, name: lookedUp, weight: 0.2 }
# Untrained, this model never calls a tool, so every group would be flat.
sft:
  data: demonstrations.jsonl
  batch: 2
  passes: 2
  optimizer: { learningRate: 5e-4 }
steps: 12
batch: { prompts: 8, replies: 6 }
sampling: { maxTokens: 32 }
