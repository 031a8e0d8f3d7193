#!/usr/bin/env bash
# Starts a cluster on loopback, and sees two teams' jobs through a pause and a death.
source "$(dirname "$0")/../shell.sh"
need python3 curl openssl redis-server

# The operator: a token for each team, Redis, and the services.
support=$(openssl rand -hex 32) maths=$(openssl rand -hex 32)
mkdir -p "$out"
cat > "$out/tokens.yaml" << END
- { team: support, role: write, sha256: "$(printf %s "$support" | sha256sum | cut -c -64)" }
- { team: maths, role: write, sha256: "$(printf %s "$maths" | sha256sum | cut -c -64)" }
END

free_port() { node -e 'const s = net.createServer().listen(0, "127.0.0.1", () => { console.log(`${s.address().port}`); s.close() })'; }
redis_port=$(free_port)
background redis redis-server --bind 127.0.0.1 --port "$redis_port" --save ""
await Redis grep -q "Ready to accept" "$out/redis.log"

export COHORT_REDIS_URL=redis://127.0.0.1:$redis_port COHORT_DATA_DIR=$out/store
export COHORT_PLUGINS_DIR=$here/../ticket-triage COHORT_LEASE_SECONDS=10 COHORT_THREADS=1
serve() { background "$1" "${program[@]}" serve "${@:2}"; }
serve api api --port 0 --tokens-file "$out/tokens.yaml"
serve grader grader
serve worker-1 rollout-worker
serve learner-1 learner
doomed=$!
await "the API" grep -q Listening "$out/api.log"
COHORT_URL=$(jq -r 'select(.msg == "Listening").url' "$out/api.log")
export COHORT_URL

# as TOKEN ARGUMENT...: the command, as that team. api TOKEN PATH: a GET.
as() { COHORT_TOKEN=$1 cohort "${@:2}"; }
api() { curl -sS --header @- "$COHORT_URL/v1$2" <<< "Authorization: Bearer $1"; }
job_is() { api "$1" "/jobs/$2" | jq --exit-status "$3"; }

# reach CLAIM TOKEN JOB FILTER: waits until that is true of the job, unless it fails.
reach() {
  await "$1" job_is "$2" "$3" "($4) or .state == \"failed\""
  expect "$1" '.state != "failed" or error(.error)' <<< "$(api "$2" "/jobs/$3")"
}

steps=10 prompts=8
shared=(--set steps=$steps --set batch.prompts=$prompts --set rollouts.maxStaleness=1 --set checkpoint.every=2)

echo "Support submits its job, which the only learner takes."
tickets=$(as "$support" submit "$here/../ticket-triage/job.yaml" "${shared[@]}")
reach "support's job is running" "$support" "$tickets" '.state == "running"'

echo "Maths submits its own, and a second learner takes that."
sums=$(as "$maths" submit "$here/sums.yaml" "${shared[@]}")
serve learner-2 learner
reach "maths's job is running" "$maths" "$sums" '.state == "running"'
expect "maths cannot see support's job" '.status == 404' <<< "$(api "$maths" "/jobs/$tickets")"
expect "a wrong token is refused" '.status == 401' <<< "$(api wrong /jobs)"

reach "support has made 3 steps" "$support" "$tickets" '.step >= 3'
echo "Support's learner is killed."
kill -KILL "$doomed"

reach "maths has made 2 steps" "$maths" "$sums" '.step >= 2'
echo "Maths pauses, and its learner takes support's job once the lease has run out."
as "$maths" pause "$sums"
reach "maths is paused" "$maths" "$sums" '.state == "paused" and .learner == null'
reach "support has a new learner" "$support" "$tickets" '.epoch == 2'

echo "The operator adds a worker and replaces the learner, and maths resumes."
serve worker-2 rollout-worker
serve learner-3 learner
as "$maths" resume "$sums"

# finish TEAM TOKEN JOB: waits for the job, downloads it and checks it.
finish() {
  as "$2" watch "$3" 2> "$out/$1.log"
  as "$2" download "$3" --out "$out/$1"
  expect "$1: two learners each trained a part" -s 'map(.epoch) | unique == [1, 2]' "$out/$1/metrics.jsonl"
  expect "$1: each step is logged once" -s "map(.step) == [range(1; $steps + 1)]" "$out/$1/metrics.jsonl"
  expect "$1: each prompt was trained on once" -s \
    "map(select(.setAside == null).position) | sort == [range($prompts * $steps)]" "$out/$1/groups.jsonl"
  expect "$1: the held-out reward rose" '.rewardAfter > .rewardBefore' "$out/$1/summary.json"
}
finish support "$support" "$tickets"
finish maths "$maths" "$sums"
expect "the added worker sampled" -s 'any(.msg == "Took a batch")' "$out/worker-2.log"
