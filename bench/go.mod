module github.com/termflow/termflow/bench

go 1.26.0
