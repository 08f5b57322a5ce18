// Package observe gives a process its logger, health endpoints and metrics.
package observe

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/termflow/termflow/internal/platform/display"
)

// LogOptions shapes the log. The zero value is the default.
type LogOptions struct {
	Level  string `flag:"log-level" default:"info" enum:"debug,info,warn,error" placeholder:"LEVEL" help:"Least severe message to log."`
	Format string `flag:"log-format" default:"console" enum:"console,json" placeholder:"FORMAT" help:"Log lines for people, or for a collector."`
}

// NewLogger returns a logger that writes each entry to w as one line, whatever
// users' text is in its message or fields.
func NewLogger(opts LogOptions, w io.Writer) (*zap.Logger, error) {
	level, err := zapcore.ParseLevel(cmp.Or(opts.Level, "info"))
	if err != nil {
		return nil, fmt.Errorf("--log-level: %q is not a level: use debug, info, warn or error", opts.Level)
	}
	layout := zapcore.EncoderConfig{
		TimeKey: "time", LevelKey: "level", NameKey: "logger", MessageKey: "message",
		EncodeTime: zapcore.TimeEncoderOfLayout("2006-01-02T15:04:05.000Z07:00"), EncodeDuration: zapcore.StringDurationEncoder,
		EncodeLevel: zapcore.LowercaseLevelEncoder, ConsoleSeparator: " ",
	}
	var encoder zapcore.Encoder
	var lines safeLines
	switch opts.Format {
	case "json":
		encoder, lines = zapcore.NewJSONEncoder(layout), safeLines{w, display.VisibleJSON}
	case "console", "":
		layout.EncodeLevel = zapcore.CapitalLevelEncoder
		encoder, lines = zapcore.NewConsoleEncoder(layout), safeLines{w, display.Visible}
	default:
		return nil, fmt.Errorf("--log-format: %q is not a format: use console or json", opts.Format)
	}
	return zap.New(zapcore.NewCore(encoder, zapcore.Lock(zapcore.AddSync(lines)), level)), nil
}

// safeLines relies on zap handing over each entry in a single Write.
type safeLines struct {
	out     io.Writer
	visible func(string) string
}

func (s safeLines) Write(entry []byte) (int, error) {
	line := s.visible(strings.TrimSuffix(string(entry), "\n"))
	if _, err := io.WriteString(s.out, line+"\n"); err != nil {
		return 0, err
	}
	return len(entry), nil
}
