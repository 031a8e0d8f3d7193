# 2,500 steps on 4,000 problems.
extends: arithmetic
data:
  train: { options: { rows: 4000 } }
  eval: { options: { rows: 100 } }
steps: 2500
