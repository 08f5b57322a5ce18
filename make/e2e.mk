LIFETIME ?= 2h
E2E_PACKAGES ?= ./e2e/...

# The go command knows whether the binary is current, so it is always asked.
.PHONY: $(STACK) e2e stack-up stack-down corpus

$(STACK):
	@go build -o $@ ./e2e/cmd/stack

# One package at a time, because some start servers of their own.
e2e: $(STACK) ## Run the tests that need real Kafka, S3 and OpenSearch
	$(STACK) run -- go test -p 1 -count 1 -timeout 20m $(TESTFLAGS) $(E2E_PACKAGES)

stack-up: $(STACK) ## Start those servers in the background, for LIFETIME (2h)
	@$(STACK) up -lifetime $(LIFETIME)

stack-down: $(STACK) ## Stop them and delete their data
	@$(STACK) down

corpus: $(STACK) ## Download the benchmark corpus and print its path
	@$(STACK) corpus
