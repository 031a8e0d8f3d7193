# Twenty generated sums in place of GSM8K.
extends: gsm8k
data:
  train: { type: generator, name: sums, seed: 42 }
