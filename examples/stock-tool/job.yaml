# npm start -- train examples/stock-tool/job.yaml
# The model must already call a tool now and then, so that some episodes score.
model: Qwen/Qwen3-0.6B
template:
  arguments: { enable_thinking: false }
data: questions.jsonl
environment: { path: stock.ts, maxTurns: 3 }
rewards: [number]
steps: 10
batch: { prompts: 4 }
sampling: { maxTokens: 64 }
