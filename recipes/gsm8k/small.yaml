# Teaches SmolLM2 the answer tags, in minutes on a CPU.
extends: gsm8k
model: HuggingFaceTB/SmolLM2-135M-Instruct
data:
  eval:
    { type: hub, name: openai/gsm8k, config: main, split: test, convert: gsm8k }
  limit: 500
  maxPromptTokens: 112
sft:
  data:
    { type: generator, name: gsm8k-warm-up, options: { rows: 72, slips: 0.6 } }
  batch: 6
  optimizer: { learningRate: 1e-3, schedule: linear }
steps: 6
batch: { prompts: 4, replies: 8 }
sampling: { maxTokens: 16 }
lora: { rank: 16, alpha: 32 }
optimizer: { learningRate: 1e-4 }
eval: { limit: 64, replies: 2 }
