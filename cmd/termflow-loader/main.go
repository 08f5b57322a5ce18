// Command termflow-loader runs the loader service.
package main

import (
	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/app/daemon/loaderd"
)

func main() { command.Main(loaderd.Command()) }
