//go:build !linux && !darwin

package source

import (
	"io/fs"
	"time"
)

func changeTime(info fs.FileInfo) time.Time { return info.ModTime() }

func deviceOf(fs.FileInfo) any { return nil }
