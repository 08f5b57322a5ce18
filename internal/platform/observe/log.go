// Package observe gives a process its logger, health endpoints and metrics.
package observe

import (
	"io"
	"strings"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/termflow/termflow/internal/platform/display"
)

// LogOptions shapes the log. The zero value is the default, and the flags admit no wrong one.
type LogOptions struct {
	Level  string `flag:"log-level" default:"info" enum:"debug,info,warn,error" placeholder:"LEVEL" help:"Least severe message to log."`
	Format string `flag:"log-format" default:"console" enum:"console,json" placeholder:"FORMAT" help:"Log lines for people, or for a collector."`
}

// NewLogger returns a logger that writes each entry to w as one line, whatever
// users' text is in its message or fields.
func NewLogger(opts LogOptions, w io.Writer) *zap.Logger {
	level, _ := zapcore.ParseLevel(opts.Level)
	layout := zapcore.EncoderConfig{
		TimeKey: "time", LevelKey: "level", NameKey: "logger", MessageKey: "message",
		EncodeTime: zapcore.TimeEncoderOfLayout("2006-01-02T15:04:05.000Z07:00"), EncodeDuration: zapcore.StringDurationEncoder,
		EncodeLevel: zapcore.LowercaseLevelEncoder, ConsoleSeparator: " ",
	}
	encoder, lines := zapcore.NewJSONEncoder(layout), safeLines{w, display.VisibleJSON}
	if opts.Format != "json" {
		layout.EncodeLevel = zapcore.CapitalLevelEncoder
		encoder, lines = zapcore.NewConsoleEncoder(layout), safeLines{w, display.Visible}
	}
	return zap.New(zapcore.NewCore(encoder, zapcore.Lock(zapcore.AddSync(lines)), level))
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
