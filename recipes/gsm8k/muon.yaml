# Muon for the layers' matrices, and AdamW for the rest.
extends: gsm8k
optimizer:
  { type: muon, momentum: 0.95, scale: adamw, adamw: { betas: [0.9, 0.95] } }
