#!/usr/bin/env bash
# Fetches one development tool into bin/, unless it is there, and prints its path.
#
#   hack/tools.sh control-plane    a folder with kube-apiserver, etcd and kubectl
#   hack/tools.sh postgres|mariadb a folder with the server's programs
#   hack/tools.sh controller-gen|kustomize|helm|golangci-lint|prometheus|promtool|jq
set -euo pipefail

KUBERNETES=1.34
ETCD=v3.6.17
SETUP_ENVTEST=v0.25.3
CONTROLLER_GEN=v0.23.0
KUSTOMIZE=5.8.1
HELM=4.2.0
GOLANGCI_LINT=2.12.2

BIN=$(cd "$(dirname "$0")/.." && pwd)/bin
mkdir -p "$BIN"

has() { command -v "$1" >/dev/null; }

# from_conda FOLDER PROGRAM PACKAGE...
from_conda() {
  [ -x "$BIN/$1/bin/$2" ] || micromamba create -y -q -p "$BIN/$1" -c conda-forge "${@:3}" >&2
}

# go_tool PROGRAM MODULE VERSION [CONDA_PACKAGE]: a ready build saves minutes where there is one.
go_tool() {
  local folder=$1-$3
  if [ -n "${4:-}" ] && has micromamba; then
    from_conda "$folder" "$1" "$4=${3#v}"
  elif [ ! -x "$BIN/$folder/bin/$1" ]; then
    GOBIN=$BIN/$folder/bin go install "$2@$3" >&2
  fi
  echo "$BIN/$folder/bin/$1"
}

# from_debian PROGRAM PACKAGE: PROGRAM is a name on PATH, or a pattern for a full path.
from_debian() {
  local found
  found=$(command -v "$1" || compgen -G "$1" | sort -V | tail -n 1) || true
  if [ -z "$found" ] && [ -z "${3:-}" ] && has apt-get; then
    local root=()
    [ "$(id -u)" = 0 ] || root=(sudo)
    "${root[@]}" apt-get update -qq >&2
    "${root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$2" >&2
    from_debian "$1" "$2" installed
    return
  fi
  [ -n "$found" ] || { echo "hack/tools.sh: install $2 first" >&2; exit 1; }
  echo "$found"
}

# The packaged etcd 3.4 cannot serve streaming lists, and its module's replace lines bar `go install`.
build_etcd() (
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  cd "$work"
  go mod init etcd
  go get -tool "go.etcd.io/etcd/server/v3@$ETCD"
  go build -o "$1" go.etcd.io/etcd/server/v3
)

control_plane() {
  local folder=kubernetes-$KUBERNETES
  if [ -n "${KUBEBUILDER_ASSETS:-}" ]; then
    echo "$KUBEBUILDER_ASSETS"
  elif has micromamba; then
    from_conda "$folder" kube-apiserver "kubernetes-server=$KUBERNETES" "kubernetes-client=$KUBERNETES"
    [ -x "$BIN/$folder/bin/etcd" ] || build_etcd "$BIN/$folder/bin/etcd" >&2
    echo "$BIN/$folder/bin"
  else
    local setup
    setup=$(go_tool setup-envtest sigs.k8s.io/controller-runtime/tools/setup-envtest "$SETUP_ENVTEST")
    "$setup" use "$KUBERNETES.x" --bin-dir "$BIN" -p path
  fi
}

folder_of() {
  local program
  program=$("$@")
  dirname "$program"
}

shopt -s inherit_errexit 2>/dev/null || true
case ${1:-} in
  control-plane) control_plane ;;
  controller-gen) go_tool controller-gen sigs.k8s.io/controller-tools/cmd/controller-gen "$CONTROLLER_GEN" ;;
  kustomize) go_tool kustomize sigs.k8s.io/kustomize/kustomize/v5 "v$KUSTOMIZE" kustomize ;;
  helm) go_tool helm helm.sh/helm/v4/cmd/helm "v$HELM" kubernetes-helm ;;
  golangci-lint) go_tool golangci-lint github.com/golangci/golangci-lint/v2/cmd/golangci-lint "v$GOLANGCI_LINT" golangci-lint ;;
  prometheus | promtool) from_debian "$1" prometheus ;;
  jq) from_debian jq jq ;;
  postgres) folder_of from_debian '/usr/lib/postgresql/*/bin/initdb' postgresql ;;
  mariadb) folder_of from_debian /usr/sbin/mariadbd mariadb-server ;;
  *) sed -n '2,6s/^# \{0,1\}//p' "$0" >&2; exit 2 ;;
esac
