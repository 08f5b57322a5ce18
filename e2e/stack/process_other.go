//go:build !linux

package stack

import "syscall"

// dieWithParent has no equivalent outside Linux, where only clean-up ends a child.
func dieWithParent(*syscall.SysProcAttr) {}
