package stack

import "syscall"

// dieWithParent covers the ends at which no clean-up runs: a test's timeout, a panic, SIGKILL.
func dieWithParent(attr *syscall.SysProcAttr) { attr.Pdeathsig = syscall.SIGKILL }
