.PHONY: bench-analysis

bench-analysis: ## Measure text analysis beside Lucene, scikit-learn and a plain Go loop
	go test -run '^$$' -bench 'BesidePeers|Options|Detect' -benchtime 5x -timeout 20m ./bench/analysis
	go test -run '^$$' -bench BesidePlainLoop -benchtime 1x ./bench/analysis
