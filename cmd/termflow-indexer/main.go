// Command termflow-indexer runs the indexer service.
package main

import (
	"github.com/termflow/termflow/internal/command"
	"github.com/termflow/termflow/internal/daemon"
)

func main() { command.Main(daemon.Indexer()) }
