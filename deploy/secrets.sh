#!/bin/sh
# Makes a deployment's secrets, once. Neither use replaces those that exist.
#
#   sh deploy/secrets.sh compose
#   sh deploy/secrets.sh kubernetes | kubectl create -f -
set -eu
cd "$(dirname "$0")/.."

random() { od -An -N32 -tx1 /dev/urandom | tr -d ' \n'; }
redis=$(random)
grpc=$(random)
grafana=$(random)
token=$(random)
hash=$(printf %s "$token" | sha256sum | cut -d' ' -f1)
tokens="- { team: default, role: write, sha256: $hash }"

compose() {
  if grep -qs '^COHORT_GRPC_TOKEN=' .env || [ -s deploy/tokens.yaml ]; then
    echo "The secrets exist. To make new ones, remove deploy/tokens.yaml and their lines in .env." >&2
    exit 1
  fi
  # The container's user must read this one, which holds only a hash.
  echo "$tokens" >deploy/tokens.yaml
  chmod 644 deploy/tokens.yaml
  touch .env
  chmod 600 .env
  printf '\n%s' "COHORT_REDIS_PASSWORD=$redis" "COHORT_GRPC_TOKEN=$grpc" \
    "GRAFANA_PASSWORD=$grafana" "COHORT_TOKEN=$token" "" >>.env
  echo "Wrote .env and deploy/tokens.yaml." >&2
}

# One Secret: its namespace, its name, and then a line for each key.
secret() {
  printf '%s\n' --- "apiVersion: v1" "kind: Secret" \
    "metadata: { namespace: $1, name: $2 }" "stringData:"
  shift 2
  printf '  %s\n' "$@"
}

kubernetes() {
  for namespace in cohort cohort-graders; do
    secret $namespace services "redis-password: '$redis'" "grpc-token: '$grpc'"
  done
  secret cohort tokens "tokens.yaml: '$tokens'"
  secret cohort logins "api-token: '$token'" "grafana-password: '$grafana'"
}

case "${1-}" in
compose | kubernetes) "$1" ;;
*)
  echo "Usage: sh deploy/secrets.sh compose|kubernetes" >&2
  exit 2
  ;;
esac
