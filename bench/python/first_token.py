"""Samples one token with transformers, and exits at once.

Usage: first_token.py MODEL_FOLDER PROMPT
"""

import os
import sys

from transformers import AutoModelForCausalLM, AutoTokenizer

folder, prompt = sys.argv[1:]
tokenizer = AutoTokenizer.from_pretrained(folder)
model = AutoModelForCausalLM.from_pretrained(folder)
inputs = tokenizer.apply_chat_template(
    [{"role": "user", "content": prompt}], add_generation_prompt=True, return_tensors="pt"
)
ids = model.generate(**inputs, max_new_tokens=1, do_sample=True, top_k=0)
print(tokenizer.decode(ids[0, -1]), flush=True)
os._exit(0)
