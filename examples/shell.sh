# What each example's run.sh begins with. It builds the checkout if need be, and
# gives `cohort`, `expect`, `background`, `await` and an empty folder, $out.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
root=$(cd "$here/../.." && pwd)
out=${OUT:-runs/$(basename "$here")-$(date -u +%Y%m%d-%H%M%S)}
if [[ -e $out ]]; then
  echo "$out exists. Set OUT to a new folder." >&2
  exit 2
fi

# need PROGRAM...: stops before any training if one is missing.
need() {
  local name
  for name; do
    command -v "$name" > /dev/null && continue
    echo "This example needs $name. See $here/README.md." >&2
    exit 2
  done
}

need node jq
node "$root/scripts/ready.mjs"
program=(node "$root/dist/cli/main.js")
cohort() { "${program[@]}" "$@"; }

# expect CLAIM JQ_ARGUMENT...: fails unless jq's result is true.
expect() {
  if jq --exit-status "${@:2}" > /dev/null; then
    echo "ok: $1"
  else
    echo "FAILED: $1" >&2
    exit 1
  fi
}

# background NAME COMMAND...: runs it until the script ends, into $out/NAME.log.
background() {
  mkdir -p "$out"
  "${@:2}" > "$out/$1.log" 2>&1 &
}
trap 'kill $(jobs -p) 2> /dev/null || true; wait' EXIT

# await WHAT COMMAND...: tries it until it succeeds, for up to 20 minutes.
await() {
  local deadline=$((SECONDS + 1200))
  until "${@:2}" > /dev/null 2>&1; do
    if ((SECONDS > deadline)); then
      echo "Gave up waiting for $1. The logs are in $out." >&2
      exit 1
    fi
    sleep 0.5
  done
}
