.PHONY: check-release

check-release: $(STACK) ## Check that the release's programs and stored data still work (a part of e2e)
	$(STACK) run -- go test -count 1 -timeout 20m $(TESTFLAGS) ./e2e/release
