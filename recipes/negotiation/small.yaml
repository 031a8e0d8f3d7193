# Teaches SmolLM2 to choose its moves, in minutes on a CPU.
extends: negotiation
model: HuggingFaceTB/SmolLM2-135M-Instruct
data:
  train: { options: { lateCopies: 0 } }
  eval: { type: generator, name: negotiation }
sft:
  data:
    {
      type: generator,
      name: negotiation-warm-up,
      options: { rows: 80, slips: 0.7 },
    }
  batch: 5
  optimizer: { learningRate: 1e-3, schedule: linear }
steps: 10
batch: { prompts: 5 }
sampling: { maxTokens: 48 }
optimizer: { learningRate: 3e-4 }
eval: { replies: 4, metric: reward }
