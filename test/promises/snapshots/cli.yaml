# Written by `npm run pin`.

is: [command]
parts:
  --version: {is: [no value]}
  -V: {is: [no value]}
  train:
    is: [command]
    parts:
      argument 1: {is: [string], required: true}
      --preset: {is: [string]}
      --set: {is: [string]}
      --out: {is: [string]}
      --resume: {is: [no value]}
      --dry-run: {is: [no value]}
      --probe: {is: [no value, string]}
      --check-rewards: {is: [no value]}
      --ui: {is: [no value]}
      --ui-port: {is: [string]}
      --json: {is: [no value]}
  init:
    is: [command]
    parts:
      --from-trl: {is: [string]}
      --json: {is: [no value]}
  recipes:
    is: [command]
    parts:
      argument 1: {is: [string]}
      --json: {is: [no value]}
  eval:
    is: [command]
    parts:
      argument 1: {is: [string]}
      --preset: {is: [string]}
      --model: {is: [string]}
      --data: {is: [string]}
      --limit: {is: [string]}
      --replies: {is: [string]}
      --temperature: {is: [string]}
      --pass-at: {is: [string]}
      --samples: {is: [string]}
      --set: {is: [string]}
      --adapter: {is: [string]}
      --seed: {is: [string]}
      --max-tokens: {is: [string]}
      --top-k: {is: [string]}
      --top-p: {is: [string]}
      --min-p: {is: [string]}
      --repetition-penalty: {is: [string]}
      --stop: {is: [string]}
      --stop-ids: {is: [string]}
      --stop-after-json: {is: [no value]}
      --template: {is: [string]}
      --template-argument: {is: [string]}
      --raw: {is: [no value]}
      --device: {is: ['"auto"', '"cpu"', '"gpu"']}
      --precision: {is: ['"bf16"', '"float32"']}
      --quantize: {is: ['"nf4"', '"none"']}
      --json: {is: [no value]}
  generate:
    is: [command]
    parts:
      --model: {is: [string], required: true}
      --prompt: {is: [string], required: true}
      --system: {is: [string]}
      --replies: {is: [string], default: 1}
      --temperature: {is: [string], default: 1}
      --adapter: {is: [string]}
      --seed: {is: [string]}
      --max-tokens: {is: [string]}
      --top-k: {is: [string]}
      --top-p: {is: [string]}
      --min-p: {is: [string]}
      --repetition-penalty: {is: [string]}
      --stop: {is: [string]}
      --stop-ids: {is: [string]}
      --stop-after-json: {is: [no value]}
      --template: {is: [string]}
      --template-argument: {is: [string]}
      --raw: {is: [no value]}
      --device: {is: ['"auto"', '"cpu"', '"gpu"']}
      --precision: {is: ['"bf16"', '"float32"']}
      --quantize: {is: ['"nf4"', '"none"']}
      --json: {is: [no value]}
  grade:
    is: [command]
    parts:
      argument 1: {is: [string], required: true}
      --reward: {is: [string]}
      --job: {is: [string]}
      --reply: {is: [string]}
      --gold: {is: [string]}
      --decimal-mark: {is: ['"point"', '"comma"']}
      --json: {is: [no value]}
  data:
    is: [command]
    parts:
      inspect:
        is: [command]
        parts:
          argument 1: {is: [string]}
          --config: {is: [string]}
          --split: {is: [string]}
          --revision: {is: [string]}
          --convert: {is: [string]}
          --prompt: {is: [string]}
          --gold: {is: [string]}
          --decimal-mark: {is: ['"point"', '"comma"']}
          --system: {is: [string]}
          --limit: {is: [string]}
          --json: {is: [no value]}
          --model: {is: [string]}
          --job: {is: [string]}
          --set: {is: [string]}
      convert:
        is: [command]
        parts:
          argument 1: {is: [string], required: true}
          --config: {is: [string]}
          --split: {is: [string]}
          --revision: {is: [string]}
          --convert: {is: [string]}
          --prompt: {is: [string]}
          --gold: {is: [string]}
          --decimal-mark: {is: ['"point"', '"comma"']}
          --system: {is: [string]}
          --limit: {is: [string]}
          --json: {is: [no value]}
          --out: {is: [string]}
          --held-out: {is: [string]}
          --seed: {is: [string], default: 0}
          --prefix: {is: [string]}
          --force: {is: [no value]}
          --all-columns: {is: [no value]}
      make:
        is: [command]
        parts:
          argument 1: {is: [string], required: true}
          --config: {is: [string]}
          --split: {is: [string]}
          --revision: {is: [string]}
          --convert: {is: [string]}
          --prompt: {is: [string]}
          --gold: {is: [string]}
          --decimal-mark: {is: ['"point"', '"comma"']}
          --system: {is: [string]}
          --limit: {is: [string]}
          --json: {is: [no value]}
          --out: {is: [string]}
          --held-out: {is: [string]}
          --seed: {is: [string], default: 0}
          --prefix: {is: [string]}
          --force: {is: [no value]}
          --set: {is: [string]}
          --input: {is: [string]}
  export:
    is: [command]
    parts:
      argument 1: {is: [string], required: true}
      --format: {is: ['"peft"', '"merged"', '"gguf"'], required: true}
      --out: {is: [string], required: true}
      --dtype: {is: ['"float32"', '"bfloat16"', '"float16"'], default: float32}
      --no-compare: {is: [no value]}
      --shard-megabytes: {is: [string]}
      --adapter-only: {is: [no value]}
      --model: {is: [string]}
      --json: {is: [no value]}
  report:
    is: [command]
    parts:
      argument 1: {is: [string, several], required: true}
      --out: {is: [string], default: report}
      --json: {is: [no value]}
  ui:
    is: [command]
    parts:
      argument 1: {is: [string], default: runs}
      --port: {is: [string]}
      --json: {is: [no value]}
  setup:
    is: [command]
    parts:
      --device: {is: ['"auto"', '"cpu"', '"gpu"']}
      --json: {is: [no value]}
  doctor:
    is: [command]
    parts:
      --device: {is: ['"auto"', '"cpu"', '"gpu"']}
      --redis-url: {is: [string]}
      $COHORT_REDIS_URL: {is: [string]}
      --servers-file: {is: [string]}
      $COHORT_SERVERS_FILE: {is: [string]}
      --json: {is: [no value]}
  serve:
    is: [command]
    parts:
      argument 1: {is: ['"api"', '"learner"', '"rollout-worker"', '"grader"', '"all"'], required: true}
      --json: {is: [no value]}
      --host: {is: [string], default: 127.0.0.1}
      $COHORT_HOST: {is: [string], default: 127.0.0.1}
      --port: {is: [string]}
      $COHORT_PORT: {is: [string]}
      --metrics-port: {is: [string], default: 0}
      $COHORT_METRICS_PORT: {is: [string], default: 0}
      --grpc-port: {is: [string], default: 0}
      $COHORT_GRPC_PORT: {is: [string], default: 0}
      --advertise-host: {is: [string]}
      $COHORT_ADVERTISE_HOST: {is: [string]}
      --redis-url: {is: [string]}
      $COHORT_REDIS_URL: {is: [string]}
      --redis-prefix: {is: [string], default: cohort}
      $COHORT_REDIS_PREFIX: {is: [string], default: cohort}
      --data-dir: {is: [string], default: cohort-data}
      $COHORT_DATA_DIR: {is: [string], default: cohort-data}
      --retention-days: {is: [string]}
      $COHORT_RETENTION_DAYS: {is: [string]}
      --plugins-dir: {is: [string]}
      $COHORT_PLUGINS_DIR: {is: [string]}
      --files-dir: {is: [string]}
      $COHORT_FILES_DIR: {is: [string]}
      --models: {is: [string]}
      $COHORT_MODELS: {is: [string]}
      --servers-file: {is: [string]}
      $COHORT_SERVERS_FILE: {is: [string]}
      --hub-sets: {is: [string]}
      $COHORT_HUB_SETS: {is: [string]}
      --sandbox: {is: ['"bubblewrap"', '"none"'], default: bubblewrap}
      $COHORT_SANDBOX: {is: ['"bubblewrap"', '"none"'], default: bubblewrap}
      --tokens-file: {is: [string]}
      $COHORT_TOKENS_FILE: {is: [string]}
      --grpc-token: {is: [string]}
      $COHORT_GRPC_TOKEN: {is: [string]}
      --grpc-tls-cert: {is: [string]}
      $COHORT_GRPC_TLS_CERT: {is: [string]}
      --grpc-tls-key: {is: [string]}
      $COHORT_GRPC_TLS_KEY: {is: [string]}
      --grpc-tls-ca: {is: [string]}
      $COHORT_GRPC_TLS_CA: {is: [string]}
      --lease-seconds: {is: [string], default: 30}
      $COHORT_LEASE_SECONDS: {is: [string], default: 30}
      --drain-seconds: {is: [string], default: 20}
      $COHORT_DRAIN_SECONDS: {is: [string], default: 20}
      --batch-limit: {is: [string]}
      $COHORT_BATCH_LIMIT: {is: [string]}
      --threads: {is: [string]}
      $COHORT_THREADS: {is: [string]}
      --device: {is: ['"auto"', '"cpu"', '"gpu"']}
      $COHORT_DEVICE: {is: ['"auto"', '"cpu"', '"gpu"']}
      --gpus: {is: [string]}
      $COHORT_GPUS: {is: [string]}
      --learners: {is: [string]}
      $COHORT_LEARNERS: {is: [string]}
      --upload-megabytes: {is: [string]}
      $COHORT_UPLOAD_MEGABYTES: {is: [string]}
      --requests-per-minute: {is: [string]}
      $COHORT_REQUESTS_PER_MINUTE: {is: [string]}
      --chat-models: {is: [string]}
      $COHORT_CHAT_MODELS: {is: [string]}
      --log-level: {is: ['"debug"', '"info"', '"warn"', '"error"'], default: info}
      $COHORT_LOG_LEVEL: {is: ['"debug"', '"info"', '"warn"', '"error"'], default: info}
  submit:
    is: [command]
    parts:
      argument 1: {is: [string], required: true}
      --url: {is: [string], default: http://127.0.0.1:8080}
      $COHORT_URL: {is: [string], default: http://127.0.0.1:8080}
      --token-file: {is: [string]}
      --json: {is: [no value]}
      --preset: {is: [string]}
      --set: {is: [string]}
      --watch: {is: [no value]}
      --idempotency-key: {is: [string]}
  jobs:
    is: [command]
    parts:
      argument 1: {is: [string]}
      --url: {is: [string], default: http://127.0.0.1:8080}
      $COHORT_URL: {is: [string], default: http://127.0.0.1:8080}
      --token-file: {is: [string]}
      --json: {is: [no value]}
      --state: {is: [string]}
      --limit: {is: [string]}
      --delete: {is: [no value]}
  watch:
    is: [command]
    parts: &a1
      argument 1: {is: [string], required: true}
      --url: {is: [string], default: http://127.0.0.1:8080}
      $COHORT_URL: {is: [string], default: http://127.0.0.1:8080}
      --token-file: {is: [string]}
      --json: {is: [no value]}
  pause:
    is: [command]
    parts: *a1
  resume:
    is: [command]
    parts: *a1
  cancel:
    is: [command]
    parts: *a1
  download:
    is: [command]
    parts:
      argument 1: {is: [string], required: true}
      --url: {is: [string], default: http://127.0.0.1:8080}
      $COHORT_URL: {is: [string], default: http://127.0.0.1:8080}
      --token-file: {is: [string]}
      --json: {is: [no value]}
      --out: {is: [string]}
