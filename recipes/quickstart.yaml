# Teaches a small model mental arithmetic, in minutes on a CPU.
model: HuggingFaceTB/SmolLM2-135M-Instruct
data:
  train: { type: generator, name: small-sums }
  eval: { type: generator, name: small-sums }
  system: You are a calculator. Work out the problem, then end your reply with the result as an integer.
rewards: [number]
steps: 20
batch: { prompts: 8, replies: 8 }
sampling: { temperature: 1, maxTokens: 24 }
lora: { rank: 16, alpha: 32 }
loss: { type: dapo, beta: 0 }
optimizer: { learningRate: 1e-4 }
