VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null)
LDFLAGS := -s -w -X github.com/wfmend/wfmend/internal/version.stamped=$(VERSION)

# Go compiles most dependencies again when this changes, so only the race detector gets another value.
export CGO_ENABLED := 0

IMG ?= wfmend:$(VERSION)
CONTAINER_TOOL ?= $(firstword $(shell for tool in docker podman buildah; do command -v $$tool; done) docker)
IMAGE_FLAGS ?=
KUSTOMIZATION ?=
DIST_FLAGS ?=
SEEDS ?= 1-100
EXPLORE_FLAGS ?=

.DEFAULT_GOAL := help
.PHONY: help build install demo test-unit test test-database explore e2e bench lint lint-release generate check-generated dist image push deploy

help: ## List the targets.
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  %-16s %s\n", $$1, $$2 }' Makefile

build: ## Build bin/wfmend.
	go build -ldflags '$(LDFLAGS)' -o bin/wfmend ./cmd/wfmend

install: ## Install the command line into Go's bin folder.
	go install -ldflags '$(LDFLAGS)' ./cmd/wfmend

demo: ## Replay recorded runs under the operator, on a throwaway control plane.
	@echo "The demo runs wfmend on a throwaway Kubernetes API server. It needs no cluster and no Argo."
	@echo "The first run downloads and compiles for several minutes. Later runs reuse all of that."
	@echo "[1/4] Getting kube-apiserver and etcd."
	@hack/tools.sh control-plane >/dev/null
	@echo "[2/4] Downloading wfmend's Go modules."
	@go mod download
	@echo "[3/4] Compiling wfmend and the demo. Most of the time goes to Kubernetes' client libraries."
	@go build ./cmd/wfmend ./hack/demo
	@echo "[4/4] Starting kube-apiserver, etcd and wfmend."
	@go run ./hack/demo

# The suites that are left out start a control plane. In the others, -short skips the tests that do.
test-unit: ## Run the tests that need no server.
	go test -short $$(go list ./... | grep -vE '/test/(cli|install|monitoring|operator)$$')

# Tools are fetched first, because `go test` would hide what is being installed.
# One package at a time: each suite starts its own control plane.
test: ## Run the unit and integration tests, with the race detector.
	@for tool in prometheus control-plane helm; do hack/tools.sh $$tool >/dev/null || exit; done
	CGO_ENABLED=1 go test -race -p 1 -timeout 40m ./...

test-database: ## Run the tests on real PostgreSQL and MariaDB servers.
	@for tool in postgres mariadb control-plane; do hack/tools.sh $$tool >/dev/null || exit; done
	CGO_ENABLED=1 go test -race -tags database -timeout 20m ./test/database/

explore: build ## Run the SEEDS and the traps on the Argo in ARGO_BIN and ARGO_CRDS; see docs/explore.md.
	go run ./hack/explore --argo-bin '$(ARGO_BIN)' --argo-crds '$(ARGO_CRDS)' --seeds '$(SEEDS)' $(EXPLORE_FLAGS)

bench: ## Measure the operator beside its baselines, then run the Go benchmarks.
	go run ./hack/bench
	go test -run '^$$' -bench . -benchmem ./internal/...

# A cache per checkout path: cached findings name the files of the copy that made them, which no exclusion matches.
lint: ## Run golangci-lint and go vet.
	tool=$$(hack/tools.sh golangci-lint) && GOLANGCI_LINT_CACHE="$$PWD/bin/lint-cache$$PWD" "$$tool" run
	go vet -tags database,e2e ./...

lint-release: ## Check the GitHub workflows and GoReleaser's configuration.
	tool=$$(hack/tools.sh actionlint) && "$$tool"
	tool=$$(hack/tools.sh goreleaser) && "$$tool" check

generate: ## Regenerate deep copies, the CRD, RBAC, the bundle and the chart's generated parts.
	hack/generate.sh

check-generated: ## Fail if `make generate` would change anything.
	hack/generate.sh --check

dist: ## Build a release's files in dist/, for the image IMG. It signs and publishes nothing.
	goreleaser=$$(hack/tools.sh goreleaser) && syft=$$(hack/tools.sh syft) && \
	  PATH="$${syft%/*}:$$PATH" VERSION='$(VERSION)' IMG='$(IMG)' "$$goreleaser" release --snapshot --clean --skip=sign $(DIST_FLAGS)
	cp bin/manifests/* dist/

image: ## Build the image IMG.
	$(CONTAINER_TOOL) build $(IMAGE_FLAGS) --build-arg VERSION='$(VERSION)' -t '$(IMG)' .

push: image ## Build the image IMG and push it.
	$(CONTAINER_TOOL) push '$(IMG)'

deploy: ## Apply the bundle, or the folder KUSTOMIZATION, to the current cluster with the image IMG.
	$(if $(KUSTOMIZATION),kubectl kustomize '$(KUSTOMIZATION)',cat config/install.yaml) | \
	  sed 's|image: wfmend:dev$$|image: $(IMG)|' | kubectl apply -f -

e2e: ## Deploy IMG and run real Workflows, on the current cluster with Argo running; see docs/install.md.
	$(MAKE) deploy KUSTOMIZATION=
	go test -tags e2e -count 1 -v -timeout 20m ./test/e2e/
