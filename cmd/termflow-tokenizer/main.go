// Command termflow-tokenizer runs the tokenizer service.
package main

import (
	"github.com/termflow/termflow/internal/command"
	"github.com/termflow/termflow/internal/daemon"
)

func main() { command.Main(daemon.Tokenizer()) }
