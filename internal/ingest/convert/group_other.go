//go:build !unix

package convert

import "os/exec"

func inOwnGroup(*exec.Cmd) (kill func()) { return func() {} }
