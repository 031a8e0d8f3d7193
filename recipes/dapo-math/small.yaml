# Teaches SmolLM2 the reasoning format, in minutes on a CPU.
extends: dapo-math
model: HuggingFaceTB/SmolLM2-135M-Instruct
engine: { recompute: false }
sft:
  data:
    { type: generator, name: dapo-warm-up, options: { rows: 80, slips: 0.5 } }
  passes: 1
  batch: 4
  loss: replies
  optimizer: { learningRate: 1e-3, warmupUpdates: 0 }
data:
  heldOut: { rows: 256 }
  limit: 1000
  maxPromptTokens: 96
steps: 8
batch: { prompts: 4, replies: 8 }
sampling: { temperature: 0.8, topP: 1, minP: 0, topK: 0, maxTokens: 40 }
lora: { rank: 16, alpha: 32 }
optimizer: { learningRate: 7e-5, schedule: constant, warmupShare: 0 }
eval: { replies: 2 }
