package stack

import (
	"slices"
	"testing"
	"time"
)

func TestCommandRunsABinaryWithoutTheCallersSettings(t *testing.T) {
	t.Setenv("TERMFLOW_TOP", "3")
	t.Setenv("AWS_PROFILE", "production")
	cmd := Command(t, "termflow", "--version")
	if slices.Contains(cmd.Env, "TERMFLOW_TOP=3") || slices.Contains(cmd.Env, "AWS_PROFILE=production") {
		t.Error("the caller's settings reach the child")
	}

	p := Spawn(t, cmd)
	if status, err := p.Wait(time.Minute); status != 0 || err != nil || p.Log() == "" {
		t.Errorf("status %d, error %v, log %q", status, err, p.Log())
	}
}
