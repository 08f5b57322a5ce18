// Command termflow-tfidf runs the tfidf service.
package main

import (
	"github.com/termflow/termflow/internal/command"
	"github.com/termflow/termflow/internal/daemon"
)

func main() { command.Main(daemon.TFIDF()) }
