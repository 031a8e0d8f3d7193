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
      options: { rows: 100, slips: 0.6 },
    }
  batch: 5
  optimizer: { learningRate: 1e-3, schedule: linear }
steps: 14
batch: { prompts: 5 }
# The penalty makes this model drop the second comma of its JSON.
sampling: { repetitionPenalty: 1, maxTokens: 48 }
optimizer: { learningRate: 7e-5, schedule: constant }
eval: { replies: 4, metric: reward }
