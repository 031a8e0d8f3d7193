# Teaches SmolLM2 single operations on small integers, in minutes on a CPU.
extends: arithmetic
model: HuggingFaceTB/SmolLM2-135M-Instruct
precision: bf16
data:
  train: { options: { mode: simple, largest: 12, largestFactor: 9 } }
  eval: { options: { mode: simple, largest: 12, largestFactor: 9, rows: 128 } }
steps: 24
batch: { prompts: 8 }
sampling: { maxTokens: 20 }
lora: { dropout: 0 }
optimizer: { learningRate: 1.5e-4 }
