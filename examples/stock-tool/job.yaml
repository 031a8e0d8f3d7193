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
steps: 14
batch: { prompts: 8, replies: 6 }
# After SFT it answers every question with the count. Hotter sampling makes it try
# the other fields, and topK keeps the call in one piece.
sampling: { maxTokens: 32, temperature: 1.5, topK: 4 }
