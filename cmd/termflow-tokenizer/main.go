// Command termflow-tokenizer runs the tokenizer service.
package main

import (
	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/app/daemon/tokenizerd"
)

func main() { command.Main(tokenizerd.Command()) }
