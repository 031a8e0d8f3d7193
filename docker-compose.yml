# A whole cluster on one machine: see docs/reference/deployment.md.
name: cohort

x-confined: &confined
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]

x-settings: &settings
  COHORT_HOST: 0.0.0.0
  COHORT_PORT: 8080
  COHORT_GRPC_PORT: 50051
  COHORT_GRPC_TOKEN: ${COHORT_GRPC_TOKEN:?run sh deploy/secrets.sh compose}
  COHORT_REDIS_URL: redis://:${COHORT_REDIS_PASSWORD:?run sh deploy/secrets.sh compose}@redis:6379
  COHORT_SERVERS_FILE: /etc/cohort/servers.yaml
  COHORT_DRAIN_SECONDS: 60
  COHORT_THREADS: ${COHORT_THREADS:-}

x-service: &service
  <<: *confined
  environment: *settings
  # The variables that deploy/servers.yaml names.
  env_file: [{ path: deploy/keys.env, required: false }]
  configs: [{ source: servers, target: /etc/cohort/servers.yaml }]
  depends_on: [redis]
  # Longer than COHORT_DRAIN_SECONDS.
  stop_grace_period: 90s
  healthcheck:
    test:
      - CMD
      - node
      - -e
      - fetch("http://127.0.0.1:8080/readyz").then((reply) => process.exit(+!reply.ok))
    interval: 10s
    timeout: 10s
    start_period: 2m

services:
  api:
    <<: *service
    # For chat, which loads models. Without it, slim will do.
    build: { context: ., target: cpu }
    command: [serve, api]
    environment:
      <<: *settings
      COHORT_METRICS_PORT: 9464
      COHORT_TOKENS_FILE: /run/secrets/tokens
      HF_TOKEN: ${HF_TOKEN:-}
      COHORT_MODELS: ${COHORT_MODELS:-}
      COHORT_RETENTION_DAYS: ${COHORT_RETENTION_DAYS:-}
    secrets: [tokens]
    ports: [127.0.0.1:8080:8080]
    volumes: [run-store:/data, model-cache:/cache, /tmp]

  learner:
    <<: *service
    build: { context: ., target: cpu }
    command: [serve, learner]
    environment:
      <<: *settings
      HF_TOKEN: ${HF_TOKEN:-}
    volumes: [run-store:/data, model-cache:/cache, /tmp]
    # To save a checkpoint.
    stop_grace_period: 10m

  rollout-worker:
    <<: *service
    build: { context: ., target: cpu }
    command: [serve, rollout-worker]
    volumes: [model-cache:/cache, /tmp]

  grader:
    <<: *service
    build: { context: ., target: slim }
    command: [serve, grader]
    volumes: [/tmp]
    mem_limit: 4g
    # What bubblewrap needs. It needs no capability, and no root.
    security_opt:
      - no-new-privileges:true
      - seccomp=./deploy/grader-seccomp.json
      - apparmor=unconfined
      - systempaths=unconfined

  redis:
    <<: *confined
    image: redis:7.4-alpine
    user: redis
    entrypoint: [redis-server]
    command: >-
      --requirepass ${COHORT_REDIS_PASSWORD} --dir /data --appendonly yes
      --maxmemory 1gb --maxmemory-policy noeviction
    environment:
      REDISCLI_AUTH: ${COHORT_REDIS_PASSWORD}
    volumes: [redis:/data]
    healthcheck:
      test: [CMD, redis-cli, -e, ping]
      interval: 10s

  prometheus:
    <<: *confined
    image: prom/prometheus:v3.5.0
    ports: [127.0.0.1:9090:9090]
    volumes:
      - ./deploy/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./monitoring/prometheus:/etc/cohort/prometheus:ro
      - prometheus:/prometheus

  grafana:
    <<: *confined
    image: grafana/grafana:12.1.0
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?run sh deploy/secrets.sh compose}
    ports: [127.0.0.1:3000:3000]
    volumes:
      - ./monitoring/grafana/provisioning:/etc/grafana/provisioning:ro
      - ./monitoring/grafana/dashboards:/var/lib/grafana/dashboards:ro
      - grafana:/var/lib/grafana
      - /tmp

  vllm:
    <<: *confined
    profiles: [gpu]
    image: vllm/vllm-openai:v0.26.0
    user: 1000:1000
    entrypoint: [vllm, serve]
    command: >-
      ${VLLM_MODEL:-Qwen/Qwen3-0.6B} --enable-lora --max-lora-rank=64
      --max-loras=4 --logprobs-mode=processed_logprobs
    environment:
      VLLM_ALLOW_RUNTIME_LORA_UPDATING: 1
      HF_HOME: /cache/huggingface
      HF_TOKEN: ${HF_TOKEN:-}
      HOME: /tmp
      # PyTorch asks for the user's name, which the image does not list.
      USER: vllm
    # Whose image gives the volume its owner.
    depends_on: [learner]
    volumes: [model-cache:/cache, /tmp]
    shm_size: 8g
    deploy:
      resources:
        reservations:
          devices:
            - {
                driver: nvidia,
                device_ids: ["${VLLM_GPU:-0}"],
                capabilities: [gpu],
              }

configs:
  servers: { file: deploy/servers.yaml }

secrets:
  tokens: { file: deploy/tokens.yaml }

volumes:
  run-store:
  model-cache:
  redis:
  prometheus:
  grafana:
