.PHONY: quality

quality: $(STACK) ## Measure the answers against judged sets, beside peers (DATA=dir ONLY=row,row)
	$(if $(DATA),,$(error give DATA=folder of judged sets; docs/quality.md describes them))
	@$(STACK) run -- go test -C bench/quality -run NoTests -bench 'Rows/$(BENCH_ROWS)' -benchtime 1x -timeout 3h \
		-data '$(abspath $(DATA))'
