// Command termflow-tfidf runs the tfidf service.
package main

import (
	"github.com/termflow/termflow/internal/command"
	"github.com/termflow/termflow/internal/daemon/tfidfd"
)

func main() { command.Main(tfidfd.Command()) }
