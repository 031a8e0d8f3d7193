# The same search on two cores: SmolLM2 with an adapter, and the test teachers.
extends: stop-or-continue
model: HuggingFaceTB/SmolLM2-135M-Instruct
lora: { rank: 16, alpha: 32 }
data:
  heldOut: 16
  passes: null
environment:
  options:
    teachers: [test, test, test]
sft:
  data: { type: generator, name: stop-or-continue-warm-up }
  optimizer: { learningRate: 5e-4 }
steps: 24
batch: { prompts: 4, replies: 8 }
optimizer:
  type: adamw
  learningRate: 1e-4
  weightDecay: 0
  schedule: constant
  warmupUpdates: 0
eval: { replies: 8, temperature: 0.9 }
