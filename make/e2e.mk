LIFETIME ?= 2h
# The search engine of every test: opensearch, or Elasticsearch 7.17, 8 or 9.
# Without it, e2e/elastic runs on 9 and the rest on OpenSearch.
ifdef SEARCH
export TERMFLOW_TEST_SEARCH := $(SEARCH)
endif
ifeq ($(SEARCH),7.17)
# The release that e2e/release starts from cannot create its indices there.
E2E_PACKAGES ?= $(filter-out %/e2e/release,$(shell go list ./e2e/...))
endif
E2E_PACKAGES ?= ./e2e/...

# The go command knows whether the binary is current, so it is always asked.
.PHONY: $(STACK) e2e stack-up stack-down corpus

$(STACK):
	@go build -o $@ ./e2e/cmd/stack

# One package at a time, because some start servers of their own.
e2e: $(STACK) ## Run the tests that need real Kafka, S3 and a search engine (SEARCH=7.17, 8, 9 or opensearch)
	$(STACK) run -- go test -p 1 -count 1 -timeout 20m $(TESTFLAGS) $(E2E_PACKAGES)

stack-up: $(STACK) ## Start those servers in the background, for LIFETIME (2h)
	@$(STACK) up -lifetime $(LIFETIME)

stack-down: $(STACK) ## Stop them and delete their data
	@$(STACK) down

corpus: $(STACK) ## Download the benchmark corpus and print its path
	@$(STACK) corpus
