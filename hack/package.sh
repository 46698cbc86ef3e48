#!/usr/bin/env bash
# Writes a release's install.yaml and its packaged chart, both for one image.
#
#   hack/package.sh VERSION REPOSITORY:TAG[@DIGEST] FOLDER
set -euo pipefail

image_pattern='^([a-zA-Z0-9][a-zA-Z0-9._:/-]*):([a-zA-Z0-9_][a-zA-Z0-9._-]*)(@sha256:[0-9a-f]{64})?$'
if (($# != 3)) || [[ -z $1 || ! $2 =~ $image_pattern ]]; then
  sed -n '2,4s/^# \{0,1\}//p' "$0" >&2
  exit 2
fi
version=$1 image=$2 folder=$3 repository=${BASH_REMATCH[1]} tag=${BASH_REMATCH[2]}
root=$(dirname "$0")/..
helm=$("$root/hack/tools.sh" helm)

# Helm needs a semantic version, and a commit without a tag has only its hash.
chart_version=${version#v}
[[ $chart_version =~ ^[0-9]+\.[0-9]+\.[0-9]+ ]] || chart_version=0.0.0-g$version

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -R "$root/config/chart" "$work"
# The chart gets no digest, which would silently outrank a tag that its user sets.
sed -e "s|^  repository: wfmend\$|  repository: $repository|" -e "s|^  tag: dev\$|  tag: \"$tag\"|" \
  "$root/config/chart/values.yaml" >"$work/chart/values.yaml"

mkdir -p "$folder"
rm -f "$folder"/wfmend-*.tgz
"$helm" package "$work/chart" --version "$chart_version" --app-version "$version" --destination "$folder"
sed "s|image: wfmend:dev\$|image: $image|" "$root/config/install.yaml" >"$folder/install.yaml"
