.PHONY: external

external: $(STACK) ## Test among Java producers, consumers and pre-created topics (a part of e2e)
	$(STACK) run -- go test -count 1 -timeout 15m $(TESTFLAGS) ./e2e/external
