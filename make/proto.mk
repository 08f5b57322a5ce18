.PHONY: generate check-generated check-breaking

generate: $(BUF) ## Generate Go code from the Protobuf schemas
	$(BUF) generate

# Generating elsewhere and comparing also finds code whose schema is gone.
check-generated: $(BUF) ## Fail if `make generate` would change anything
	@fresh=$$(mktemp -d); trap 'rm -rf "$$fresh"' EXIT; \
	$(BUF) generate --output "$$fresh"; \
	code() { (cd "$$1" && find proto -name '*.pb.go' -exec cksum {} + | sort -k 3); }; \
	diff <(code .) <(code "$$fresh") || { echo "generated code is stale: run 'make generate'" >&2; exit 1; }

BREAKING_BASE ?= $(shell git describe --tags --match 'v*' --abbrev=0 HEAD^ 2>/dev/null || echo HEAD^)

check-breaking: $(BUF) ## Fail if the schemas break the last release (or else the previous commit)
	@base=$$(mktemp -d); trap 'rm -rf "$$base"' EXIT; \
	echo "comparing schemas with $(BREAKING_BASE)"; \
	git archive $(BREAKING_BASE) buf.yaml proto | tar -x -C "$$base"; \
	$(BUF) breaking --against "$$base"
