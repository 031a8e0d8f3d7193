extends: quickstart
steps: 10
eval: { limit: 64 }
