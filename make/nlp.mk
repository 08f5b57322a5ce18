.PHONY: bench-analysis

bench-analysis: ## Measure the analyzer's options, and its speed beside a plain Go loop
	go test -run '^$$' -bench 'Options|Detect' -benchtime 5x -timeout 20m ./bench/analysis
	go test -run '^$$' -bench BesidePlainLoop -benchtime 1x ./bench/analysis
