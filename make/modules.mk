.PHONY: modules check-modules

modules: ## Bring each go.mod and go.sum up to date, after a change of dependencies or imports
	GOWORK=off go mod tidy
	go work sync

# `go list -m all` stands for the commands that add to go.work.sum.
check-modules: ## Fail if a Go command changes what git sees
	@state() { git status --porcelain; git diff HEAD; }; before=$$(state); \
	$(MAKE) --no-print-directory modules; \
	go list -m all >/dev/null; \
	diff <(echo "$$before") <(echo "$$(state)") || { echo "the module files were stale: commit what 'make modules' has changed" >&2; exit 1; }
