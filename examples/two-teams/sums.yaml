extends: quickstart
batch: { replies: 4 }
eval: { limit: 64 }
