model: HuggingFaceTB/SmolLM2-135M-Instruct
data:
  train: tickets.csv
  fields: { prompt: Message, gold: Team }
  heldOut: 40
  system: "Classify the message as billing, shipping or login. Reply with one word."
rewards: [./reward.py:routed]
steps: 20
sampling: { maxTokens: 8 }
