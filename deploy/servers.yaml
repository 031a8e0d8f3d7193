# The endpoints, judges, teachers and pools that jobs may name.
# vLLM runs only in the profile `gpu`.
vllm:
  type: vllm
  servers: [http://vllm:8000]
  folder: /cache/pools/vllm
