model: HuggingFaceTB/SmolLM2-135M-Instruct
data:
  train: tickets.csv
  fields: { prompt: Message, gold: Team }
  heldOut: 40
  # GRPO can only reward what is tried. Given just the teams' names, this model
  # hardly ever tries "shipping", and never learns it.
  system: |-
    Label the message.

    user
    My box is late.
    assistant
    shipping
    user
    I lost my passcode.
    assistant
    login
    user
    My card was refused.
    assistant
    billing
rewards: [./reward.py:routed]
steps: 40
batch: { prompts: 16, replies: 16 }
sampling: { maxTokens: 4 }
optimizer: { learningRate: 1.5e-4 }
