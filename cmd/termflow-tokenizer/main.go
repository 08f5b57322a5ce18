// Command termflow-tokenizer runs the tokenizer service.
package main

import (
	"github.com/termflow/termflow/internal/command"
	"github.com/termflow/termflow/internal/daemon/tokenizerd"
)

func main() { command.Main(tokenizerd.Command()) }
