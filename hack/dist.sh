#!/usr/bin/env bash
# Builds release archives and their checksums in dist/.
set -euo pipefail

if (($# < 3)) || [[ -z $1 ]]; then
  echo "usage: hack/dist.sh VERSION LDFLAGS OS/ARCH...; outside a git clone, run make dist VERSION=v1.2.3" >&2
  exit 2
fi
version=$1 ldflags=$2
shift 2
if [[ $* == *windows/* ]] && ! command -v zip >/dev/null; then
  echo "the archive for Windows needs zip; install it" >&2
  exit 1
fi

cd "$(dirname "$0")/.."
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
mkdir "$stage/dist"
cp LICENSE "$stage"

for platform; do
  os=${platform%/*} arch=${platform#*/} binary=wfmend
  [[ $os != windows ]] || binary=wfmend.exe
  archive=dist/wfmend_${version}_${os}_$arch
  echo "building $archive"
  CGO_ENABLED=0 GOOS=$os GOARCH=$arch go build -ldflags "$ldflags" -o "$stage/$binary" ./cmd/wfmend
  if [[ $os == windows ]]; then
    (cd "$stage" && zip -q "$archive.zip" "$binary" LICENSE)
  else
    tar -C "$stage" -czf "$stage/$archive.tar.gz" "$binary" LICENSE
  fi
done

# macOS has shasum instead.
sum=(sha256sum)
command -v sha256sum >/dev/null || sum=(shasum -a 256)
(cd "$stage/dist" && "${sum[@]}" wfmend_* >checksums.txt)

# Last, so that a failed build leaves the earlier release whole.
rm -rf dist
mv "$stage/dist" dist
