// Command termflow-tfidf runs the tfidf service.
package main

import (
	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/app/daemon/tfidfd"
)

func main() { command.Main(tfidfd.Command()) }
