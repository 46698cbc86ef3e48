#!/usr/bin/env bash
# Records one Workflow and its pods, in the current namespace, as a case for test/recordings.
# Start it before you submit the Workflow, and press Enter when the Workflow has ended or hangs.
#
#   hack/record.sh WORKFLOW_NAME FILE.json.gz
set -euo pipefail

if (($# != 2)); then
  sed -n '2,5s/^# \{0,1\}//p' "$0" >&2
  exit 2
fi
name=$1 file=$2
jq=$("$(dirname "$0")/tools.sh" jq)

work=$(mktemp -d)
watches=()
trap 'kill "${watches[@]}" 2>/dev/null; rm -rf "$work"' EXIT

# jq writes each event as one whole line, so the two watches can share a file.
watch() {
  kubectl get "$@" --watch --output-watch-events -o json > >("$jq" -c --unbuffered . >>"$work/events") &
  watches+=($!)
}
touch "$work/events"
watch workflows.argoproj.io --field-selector "metadata.name=$name"
watch pods --selector "workflows.argoproj.io/workflow=$name"
read -r -p "Recording $name. Press Enter to stop. "

# A retry shows as a new start of a Workflow that had finished. The tests need it marked.
# shellcheck disable=SC2016 # The dollar signs are jq's.
"$jq" -c --slurp '
  map(del(.object.metadata.managedFields)) as $events
  | ($events | map(.object | select(.kind == "Workflow")) | last // error("the Workflow was not seen")) as $workflow
  | ($events | map(.object | select(.kind == "Pod")) | INDEX(.metadata.name) | [.[]]) as $pods
  | [foreach $events[] as $event ({};
      .retried = false
      | if $event.object.kind == "Workflow" then
          .retried = (.finished and $event.object.status.finishedAt == null) | .finished = $event.object.status.finishedAt
        else . end;
      (select(.retried) | {type: "ACTION", action: "argo retry"}), $event)] as $history
  | {expected: {}, stalled: null, objects: ([$workflow] + $pods), history: $history}
' "$work/events" >"$work/case.json"
gzip -n <"$work/case.json" >"$file"
echo "Wrote $file. Fill in its field \"expected\", as CONTRIBUTING.md describes."
