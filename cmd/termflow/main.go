// Command termflow gives documents their keywords and makes them searchable.
package main

import (
	"github.com/termflow/termflow/internal/app/cli"
	"github.com/termflow/termflow/internal/app/command"
)

func main() { command.Main(cli.Root()) }
