// Command termflow-indexer runs the indexer service.
package main

import (
	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/app/daemon/indexerd"
)

func main() { command.Main(indexerd.Command()) }
