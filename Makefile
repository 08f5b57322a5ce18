# `make help` lists the targets. Each file under make/ adds those of one topic.
SHELL := bash
.SHELLFLAGS := -eu -o pipefail -c
.DEFAULT_GOAL := build

MODULE := github.com/termflow/termflow
VERSION ?= $(shell git describe --tags --match 'v*' --always --dirty 2>/dev/null || echo dev)
GO_LDFLAGS = -s -w -X $(MODULE)/internal/platform/version.Version=$(VERSION)
BIN := bin

# Tools and servers install here, so that checkouts share them and stay clean.
CACHE := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/termflow

# $(call tool,NAME,VERSION) is the path of a pinned conda-forge program.
# Naming it as a prerequisite installs it.
tool = $(CACHE)/tools/$(1)@$(2)/bin/$(1)
BUF := $(call tool,buf,1.66.0)
GOLANGCI_LINT := $(call tool,golangci-lint,2.12.2)
SHELLCHECK := $(call tool,shellcheck,0.11.0)
ACTIONLINT := $(call tool,actionlint,1.7.12)

# `$(STACK) run -- COMMAND` runs a command with real servers, starting those that
# are not up yet. Name $(STACK) as a prerequisite too.
STACK := .stack/bin/stack

LINT_TARGETS := lint-go lint-proto lint-shell

include $(wildcard make/*.mk)

.PHONY: help build test lint lint-go lint-proto lint-shell clean

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "%-18s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build the five static binaries into bin/
	GOWORK=off CGO_ENABLED=0 go build -trimpath -ldflags '$(GO_LDFLAGS)' -o '$(BIN)/' ./cmd/...

test: ## Run the tests that need only Go
	GOWORK=off go test $(TESTFLAGS) ./...

lint: $(LINT_TARGETS) ## Run every linter

# Cached findings hold absolute paths, and the exclusions match by path, so each checkout needs its own cache.
lint-go: $(GOLANGCI_LINT)
	GOLANGCI_LINT_CACHE='$(CACHE)/lint$(CURDIR)' $(GOLANGCI_LINT) run ./... ./e2e/... ./bench/...

lint-proto: $(BUF)
	$(BUF) lint
	$(BUF) format --diff --exit-code

lint-shell: $(SHELLCHECK)
	git ls-files -z --cached --others --exclude-standard '*.sh' .ci/run | xargs -0 $(SHELLCHECK)

clean: ## Remove bin/ and dist/
	rm -rf bin dist

$(CACHE)/tools/%:
	@make/install-tool.sh $(@:/bin/$(@F)=)
