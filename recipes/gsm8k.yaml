# Trains all weights to answer GSM8K's word problems inside <answer> tags.
model: { name: qwen/Qwen2-1.5B-Instruct, context: 8192 }
precision: bf16
data:
  train:
    {
      type: hub,
      name: openai/gsm8k,
      config: main,
      split: train,
      convert: gsm8k,
    }
  heldOut: { share: 0, seed: 67 }
  system: You are a maths assistant. Solve the problem, and put the final number between <answer> and </answer>, as in <answer>42</answer>.
  passes: 1
rewards: [{ type: recipe, function: gsm8k }]
seed: 67
batch: { prompts: 64, replies: 16, passes: 2, minibatchReplies: 32 }
sampling: { temperature: 0.7, maxTokens: 512 }
lora: null
advantages:
  { deviation: population, epsilon: 1e-8, minDeviation: 1e-8, clamp: 10 }
loss:
  {
    type: grpo,
    epsilon: 0.2,
    beta: 0.01,
    oldLogprobs: sampler,
    weightedKl: false,
    maxKl: 100,
  }
optimizer: { type: adamw, learningRate: 1e-5, betas: [0.9, 0.95] }
eval: { every: { passes: 1 }, replies: 1, temperature: 0.7 }
checkpoint: { every: { passes: 1 } }
loggers: { wandb: false } # A project's name here logs to Weights & Biases.
