// Command termflow-loader runs the loader service.
package main

import (
	"github.com/termflow/termflow/internal/command"
	"github.com/termflow/termflow/internal/daemon/loaderd"
)

func main() { command.Main(loaderd.Command()) }
