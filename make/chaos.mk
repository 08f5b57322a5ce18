CHAOS_SEED ?= 1

.PHONY: chaos

# `make e2e` runs the same test with one pass, short outages and no hung broker.
chaos: $(STACK) ## Run the full chaos round on three brokers; CHAOS_SEED varies it
	$(STACK) run -- go test ./e2e/chaos -v -count 1 -timeout 1h $(TESTFLAGS) -args -passes 4 -outage 1m -hang -seed $(CHAOS_SEED)
