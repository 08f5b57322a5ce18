PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
DIST ?= dist

LINT_TARGETS += lint-workflows

.PHONY: dist check-dist check-dockerfile lint-workflows

dist: ## Build an archive for each of PLATFORMS, with checksums, into dist/
	MAKE='$(MAKE)' make/dist.sh '$(DIST)' '$(VERSION)' $(PLATFORMS)

check-dist: ## Unpack this machine's archive outside the checkout and run it
	MAKE='$(MAKE)' make/check-dist.sh

check-dockerfile: ## Run the Dockerfile's build stage without a container engine
	make/check-dockerfile.sh

lint-workflows: $(ACTIONLINT) $(SHELLCHECK)
	$(ACTIONLINT) -shellcheck $(SHELLCHECK)
