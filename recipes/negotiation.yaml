# Trains a project manager to find three experts' constraints and submit a document.
model: { name: unsloth/Qwen2.5-3B-Instruct-bnb-4bit, context: 2048 }
data:
  train: { type: generator, name: negotiation, cache: true }
  passes: 3
rewards: [{ type: recipe, function: negotiation }]
seed: 42
batch: { prompts: 1, replies: 8 }
sampling:
  {
    temperature: 0.9,
    topP: 0.9,
    topK: 40,
    repetitionPenalty: 1.05,
    maxTokens: 128,
    stopAfterJson: true,
  }
lora: { rank: 16, alpha: 32, dropout: 0 }
loss: { type: dapo, maskCutOff: true }
optimizer: { type: adamw, learningRate: 5e-6, schedule: linear }
checkpoint: { every: { passes: 1 } }
rewardChecks:
  - name: first question
    reply: '{"action_type":"message_expert","target":"Finance","content":"What is the hard budget ceiling the PRD must respect for launch?"}'
    row: { discovered_before: [] }
    above: 0
  - name: second question
    reply: '{"action_type":"message_expert","target":"Security","content":"What authentication controls must the PRD include? Is biometric 2FA required?"}'
    row: { discovered_before: [Finance] }
    above: 0
  - name: repeat
    reply: '{"action_type":"message_expert","target":"Finance","content":"What was the budget again?"}'
    row: { discovered_before: [Finance] }
    below: first question
  - name: broadcast
    reply: '{"action_type":"message_expert","target":"All","content":"What does everyone need?"}'
    row: { discovered_before: [] }
    atMost: repeat
  - name: not JSON
    reply: I would start by asking Finance.
    row: { discovered_before: [] }
    below: 0
  - name: final
    reply: '{"action_type":"submit_final","target":null,"content":"Final PRD for the app launch. 1. Budget: all costs must stay at or below the $50k cap. 2. Security: enforce biometric 2FA for all authentication. 3. UX: the checkout must be implemented as a true single-click experience."}'
    row: { discovered_before: [Finance, Security, UX] }
    above: first question
