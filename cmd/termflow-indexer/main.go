// Command termflow-indexer runs the indexer service.
package main

import (
	"github.com/termflow/termflow/internal/command"
	"github.com/termflow/termflow/internal/daemon/indexerd"
)

func main() { command.Main(indexerd.Command()) }
