# The page has no build step. These tools only check it, and live in the cache.
WEB_PACKAGES := typescript@7.0.2 eslint@10.16.0 @eslint/js@10.0.1 globals@17.14.0
WEB_TOOLS := $(CACHE)/npm/web-$(firstword $(shell echo $(WEB_PACKAGES) | cksum))

LINT_TARGETS += lint-web

.PHONY: lint-web bench-api

$(WEB_TOOLS)/installed:
	mkdir -p $(@D)
	npm install --prefix $(@D) --save-exact --ignore-scripts --no-audit --no-fund --loglevel error $(WEB_PACKAGES)
	touch $@

lint-web: $(WEB_TOOLS)/installed ## Type-check and lint the page's JavaScript (needs Node.js 20.19 or later)
	$(WEB_TOOLS)/node_modules/.bin/tsc --project internal/app/web
	cd internal/app/web && NODE_PATH=$(WEB_TOOLS)/node_modules $(WEB_TOOLS)/node_modules/.bin/eslint --max-warnings 0 .

bench-api: $(STACK) ## Measure the API's latency beside the same requests sent straight to OpenSearch
	$(STACK) run -- go test -run NoTests -bench API -benchtime 200x -timeout 20m ./e2e/web
