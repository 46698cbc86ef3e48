VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null)
LDFLAGS := -s -w -X github.com/wfmend/wfmend/internal/version.stamped=$(VERSION)
PLATFORMS := linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64

IMG ?= wfmend:$(VERSION)
CONTAINER_TOOL ?= $(firstword $(shell for tool in docker podman buildah; do command -v $$tool; done) docker)
IMAGE_FLAGS ?=
KUSTOMIZATION ?=

.DEFAULT_GOAL := help
.PHONY: help build demo test test-database e2e bench lint generate check-generated dist image push deploy

help: ## List the targets.
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  %-16s %s\n", $$1, $$2 }' Makefile

build: ## Build bin/wfmend.
	CGO_ENABLED=0 go build -ldflags '$(LDFLAGS)' -o bin/wfmend ./cmd/wfmend

demo: ## Replay recorded runs under the operator, on a throwaway control plane.
	@hack/tools.sh control-plane >/dev/null
	@go run ./hack/demo

# One package at a time: each suite starts its own control plane.
test: ## Run the unit and integration tests, with the race detector.
	hack/tools.sh control-plane
	go test -race -p 1 -timeout 40m ./...

test-database: ## Run the tests on real PostgreSQL and MariaDB servers.
	hack/tools.sh control-plane
	go test -race -tags database -timeout 20m ./test/database/

bench: ## Measure the operator beside its baselines, then run the Go benchmarks.
	go run ./hack/bench
	go test -run '^$$' -bench . -benchmem ./internal/...

# A cache per checkout path: cached findings name the files of the copy that made them, which no exclusion matches.
lint: ## Run golangci-lint and go vet.
	tool=$$(hack/tools.sh golangci-lint) && GOLANGCI_LINT_CACHE="$$PWD/bin/lint-cache$$PWD" "$$tool" run
	go vet -tags database,e2e ./...

generate: ## Regenerate deep copies, the CRD, RBAC, the bundle and the chart's generated parts.
	hack/generate.sh

check-generated: ## Fail if `make generate` would change anything.
	hack/generate.sh --check

dist: ## Build release archives and their checksums in dist/.
	hack/dist.sh '$(VERSION)' '$(LDFLAGS)' $(PLATFORMS)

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
