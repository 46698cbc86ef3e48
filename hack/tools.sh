#!/usr/bin/env bash
# Fetches one development tool into bin/, unless it is there, and prints its path.
#
#   hack/tools.sh control-plane    a folder with kube-apiserver, etcd and kubectl
#   hack/tools.sh postgres|mariadb a folder with the server's programs
#   hack/tools.sh controller-gen|kustomize|helm|golangci-lint|prometheus|promtool|jq
#   hack/tools.sh goreleaser|syft|actionlint
#
# Debian packages are installed only for root, or with sudo if ALLOW_SUDO=1. Otherwise it says what to install.
set -euo pipefail

KUBERNETES=1.34
ETCD=v3.6.17
SETUP_ENVTEST=v0.25.3
CONTROLLER_GEN=v0.23.0
KUSTOMIZE=5.8.1
HELM=4.2.0
GOLANGCI_LINT=2.12.2
GORELEASER=2.11.2
SYFT=1.44.0
ACTIONLINT=1.7.12

# As in the Makefile, so that tools share compiled packages with wfmend.
export CGO_ENABLED=0

BIN=$(cd "$(dirname "$0")/.." && pwd)/bin
mkdir -p "$BIN"

has() { command -v "$1" >/dev/null; }
say() { echo "$*" >&2; }

# quietly COMMAND...: shows the output only if the command fails.
quietly() {
  local output
  output=$("$@" 2>&1) || { say "$output"; return 1; }
}

# from_conda FOLDER PROGRAM PACKAGE...
from_conda() {
  [ ! -x "$BIN/$1/bin/$2" ] || return 0
  say "Downloading ${*:3} from conda-forge into bin/$1."
  quietly micromamba create -y -q -p "$BIN/$1" -c conda-forge "${@:3}"
}

# go_tool PROGRAM MODULE VERSION [CONDA_PACKAGE]: a ready build saves minutes where there is one.
go_tool() {
  local folder=$1-$3
  if [ -n "${4:-}" ] && has micromamba; then
    from_conda "$folder" "$1" "$4=${3#v}"
  elif [ ! -x "$BIN/$folder/bin/$1" ]; then
    say "Compiling $1 $3 into bin/$folder. This happens once, and can take minutes."
    quietly env GOBIN="$BIN/$folder/bin" go install "$2@$3"
  fi
  echo "$BIN/$folder/bin/$1"
}

# find_program PROGRAM: a name on PATH, or a pattern for a full path.
find_program() { command -v "$1" || compgen -G "$1" | sort -V | tail -n 1 | grep .; }

# from_debian PROGRAM PACKAGE
from_debian() {
  find_program "$1" && return
  local root=(env)
  [ "$(id -u)" = 0 ] || root=(sudo env)
  if ! has apt-get || [[ ${root[0]} == sudo && ${ALLOW_SUDO:-} != 1 ]]; then
    say "This needs $2, which is not installed. On Debian or Ubuntu, run: sudo apt-get install $2"
    exit 1
  fi
  say "Installing the Debian package $2 on this machine, with apt-get as root."
  quietly "${root[@]}" apt-get update
  quietly "${root[@]}" DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends "$2"
  find_program "$1"
}

# The packaged etcd 3.4 cannot serve streaming lists, and its module's replace lines bar `go install`.
build_etcd() (
  say "Compiling etcd $ETCD, because the packaged one is too old. This happens once, and takes a few minutes."
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  cd "$work"
  quietly go mod init etcd
  quietly go get -tool "go.etcd.io/etcd/server/v3@$ETCD"
  quietly go build -o "$1" go.etcd.io/etcd/server/v3
)

control_plane() {
  local folder=kubernetes-$KUBERNETES
  if [ -n "${KUBEBUILDER_ASSETS:-}" ]; then
    echo "$KUBEBUILDER_ASSETS"
  elif has micromamba; then
    from_conda "$folder" kube-apiserver "kubernetes-server=$KUBERNETES" "kubernetes-client=$KUBERNETES"
    [ -x "$BIN/$folder/bin/etcd" ] || build_etcd "$BIN/$folder/bin/etcd"
    echo "$BIN/$folder/bin"
  else
    local setup
    setup=$(go_tool setup-envtest sigs.k8s.io/controller-runtime/tools/setup-envtest "$SETUP_ENVTEST")
    [ -d "$BIN/k8s" ] || say "Downloading kube-apiserver, etcd and kubectl $KUBERNETES into bin/k8s."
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
  goreleaser) go_tool goreleaser github.com/goreleaser/goreleaser/v2 "v$GORELEASER" goreleaser ;;
  syft) go_tool syft github.com/anchore/syft/cmd/syft "v$SYFT" syft ;;
  actionlint) go_tool actionlint github.com/rhysd/actionlint/cmd/actionlint "v$ACTIONLINT" actionlint ;;
  prometheus | promtool) from_debian "$1" prometheus ;;
  jq) from_debian jq jq ;;
  postgres) folder_of from_debian '/usr/lib/postgresql/*/bin/initdb' postgresql ;;
  mariadb) folder_of from_debian /usr/sbin/mariadbd mariadb-server ;;
  *) sed -n '2,9s/^# \{0,1\}//p' "$0" >&2; exit 2 ;;
esac
