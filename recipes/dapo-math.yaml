# Teaches a base model a reasoning format by SFT, then runs GRPO with four rewards.
model: { name: unsloth/Qwen3-4B-Base, context: 2048 }
precision: bf16
engine: { recompute: true }
template:
  text: |-
    {%- if messages[0].role != "system" -%}
    Work the problem out between <start_working_out> and <end_working_out>. Then give your solution between <SOLUTION> and </SOLUTION>.{{ eos_token }}
    {%- endif -%}
    {%- for message in messages -%}
    {{ message.content }}{% if message.role != "user" %}{{ eos_token }}{% endif %}
    {%- endfor -%}
    {%- if add_generation_prompt -%}<start_working_out>{%- endif -%}
sft:
  data:
    {
      type: hub,
      name: unsloth/OpenMathReasoning-mini,
      split: cot,
      convert: dapo-sft,
    }
  maxTokens: 1024
  passes: 2
  batch: 1
  loss: text
  optimizer:
    {
      type: adamw8bit,
      learningRate: 2e-4,
      schedule: linear,
      warmupUpdates: 5,
      weightDecay: 0.001,
    }
data:
  train:
    {
      type: hub,
      name: open-r1/DAPO-Math-17k-Processed,
      config: en,
      split: train,
      convert: dapo-math,
    }
  maxPromptTokens: { percentile: 90 }
  tooLong: shorten-replies
# Accuracy counts the first.
rewards:
  - { type: recipe, function: dapo-number, name: number }
  - { type: recipe, function: dapo-answer, name: answer }
  - { type: recipe, function: dapo-format, name: format }
  - { type: recipe, function: dapo-tags, name: tags }
seed: 3407
steps: 10
batch: { prompts: 1, replies: 4 }
# Nearly greedy, which suits a benchmark. Most groups are then flat.
sampling: { temperature: 0.1, topP: 0.97, minP: 0.5, topK: 5, maxTokens: 2047 }
lora: { rank: 32, alpha: 64 }
loss: { type: bnpo, beta: 0.001, weightedKl: false }
correction: { when: never }
optimizer:
  {
    type: adamw8bit,
    learningRate: 5e-6,
    schedule: linear,
    warmupShare: 0.1,
    weightDecay: 0.001,
  }
eval:
  showcase:
    maxTokens: 256
    prompts:
      - What is the square root of 101?
      - Solve 3x + 7 = 22 for x.
      - What is 17 × 13?
