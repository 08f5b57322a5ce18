module github.com/termflow/termflow/e2e

go 1.26.0
