# The endpoints, judges, teachers and pools that jobs may name.
vllm:
  type: vllm
  servers: [http://vllm:8000]
  folder: /cache/pools/vllm
