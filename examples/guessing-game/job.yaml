# npm start -- train examples/guessing-game/job.yaml
model: HuggingFaceTB/SmolLM2-135M-Instruct
data: games.jsonl
environment: { path: game.ts, maxTurns: 4 }
rewards:
  - { type: environment, name: found }
  - { type: environment, name: guesses, weight: -0.05 }
steps: 10
batch: { prompts: 4 }
sampling: { maxTokens: 12 }
