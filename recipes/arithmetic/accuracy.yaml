# For cohort eval: greedy accuracy on 100 problems.
extends: arithmetic
data:
  eval: { options: { rows: 100 } }
eval: { temperature: 0, greedyRows: null }
