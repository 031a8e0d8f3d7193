# Learn when to stop a tree search over code, from episodes with two rewards.
model: Qwen/Qwen3-4B
lora: null
data:
  train:
    type: hub
    name: openai/openai_humaneval
    fallback: evalplus/humanevalplus
    split: test
    limit: 500
  fields: { prompt: false }
  passes: 1

environment:
  type: recipe
  name: stop-or-continue
  history: false
  maxTurns: 64
  maxTokens: 517 # 512 for the state, and 5 for the reply
  options:
    # Each server is a name in COHORT_SERVERS_FILE, or a URL.
    teachers:
      - { type: server, server: gpt-oss, model: openai/gpt-oss-20b }
      - {
          type: server,
          server: qwen-coder,
          model: Qwen/Qwen2.5-Coder-14B-Instruct,
        }
      - { type: server, server: codestral, model: mistralai/Codestral-22B-v0.1 }
rewards:
  - { type: environment, name: cr }
  - { type: environment, name: pr }

template: { raw: true }
sampling: { temperature: 0.9, maxTokens: 5 }
batch: { prompts: 4, replies: 4 }
advantages:
  type: gdpo
  batchStage: false
  deviation: population
  epsilon: 0
  minDeviation: 1e-8
loss:
  type: action_mean
  oldLogprobs: sampler
  beta: 0.01
  weightedKl: false
  entropyBonus: 0.01
optimizer:
  type: muon
  learningRate: 1e-3
  momentum: 0.9
  scale: original
  adamw: { learningRate: 2e-5 }
  weightDecay: 0.1
  schedule: cosine
  warmupUpdates: 20
loggers:
  tensorboard: { groups: true, replies: true }
checkpoint:
  every: { prompts: 50 }
  keep: 4
