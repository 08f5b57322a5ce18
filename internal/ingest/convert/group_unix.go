//go:build unix

package convert

import (
	"os/exec"
	"syscall"
)

// inOwnGroup lets a script be killed together with the programs that it starts.
func inOwnGroup(cmd *exec.Cmd) (kill func()) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return func() { _ = cmd.Cancel() } // most often there is nobody left
}
