# Trains a small adapter on generated integer problems.
model: Qwen/Qwen3-0.6B
precision: float32
template: { arguments: { enable_thinking: false } }
data:
  train:
    type: generator
    name: arithmetic
    seed: 42
    options:
      {
        mode: ltr,
        rows: 1024,
        largest: 99,
        largestFactor: 20,
        operations: [2, 3],
      }
  eval:
    type: generator
    name: arithmetic
    seed: 123
    options:
      {
        mode: ltr,
        rows: 32,
        largest: 99,
        largestFactor: 20,
        operations: [2, 3],
      }
  system: You are a calculator. Write plain ASCII with no markdown, and end with the result as an integer on a line of its own.
  maxPromptTokens: 256
rewards: [{ type: recipe, function: arithmetic }]
seed: 42
steps: 200
batch: { prompts: 2, replies: 8 }
sampling: { temperature: 0.8, topP: 0.9, maxTokens: 128 }
lora: { rank: 16, alpha: 32, dropout: 0.05 }
advantages: { scale: batch }
loss: { type: dapo, epsilon: 0.2, beta: 0.05, weightedKl: false }
optimizer:
  { type: adamw, learningRate: 1e-4, schedule: cosine, warmupShare: 0.1 }
eval: { every: 50, temperature: 0.8, greedyRows: 16 }
checkpoint: { every: 200, keep: 2 }
