package web

import (
	"context"
	"errors"
	"io"
	"mime"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/termflow/termflow/internal/corpus/query"
)

// originalPolicy leaves a file no origin and no scripts, should a browser show it after all.
const originalPolicy = "sandbox; default-src 'none'; frame-ancestors 'none'"

var errOriginalsOff = errors.New("this server listens beyond loopback, so it does not give out original files; start it with --allow-originals")

// allowOriginalsOnLoopback goes by the listener and not by each connection, since
// a proxy on the same machine reaches a public server through loopback too.
func (o *Options) allowOriginalsOnLoopback(listener net.Listener) {
	host, _, _ := net.SplitHostPort(listener.Addr().String())
	o.AllowOriginals = o.AllowOriginals || isLoopback(host)
}

// download is an answer that is streamed. It may take any time, as long as no
// piece of it takes longer than patience.
type download struct {
	query.Original

	patience time.Duration
	cancel   context.CancelFunc
}

func answerOriginal(ctx context.Context, c *call) (any, error) {
	if !c.options.AllowOriginals {
		return nil, errOriginalsOff
	}
	// The request's time limit is for opening the file, not for sending it.
	reading, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, cancel)()
	original, err := c.explorer.Original(reading, c.text("id"))
	if err != nil {
		cancel()
		return nil, err
	}
	return &download{original, c.options.RequestTimeout, cancel}, nil
}

// send gives every file as an attachment of no particular type, so that nothing
// in it can run as our page, even if a script shows it from a blob. It closes the file.
func (d *download) send(w http.ResponseWriter) error {
	defer d.cancel()
	defer d.Close()
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": safeName(d.Name)}))
	w.Header().Set("Content-Security-Policy", originalPolicy)
	w.Header().Set("Cache-Control", "no-store")
	var content io.Reader = d
	if d.Size >= 0 {
		w.Header().Set("Content-Length", strconv.FormatInt(d.Size, 10))
		content = io.LimitReader(d, d.Size)
	}
	err := d.stream(w, content)
	if err != nil {
		// Breaking the connection keeps a part from passing for the whole.
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now())
	}
	return err
}

func (d *download) stream(w http.ResponseWriter, content io.Reader) (err error) {
	stalled := time.AfterFunc(d.patience, d.cancel)
	defer stalled.Stop()
	for err == nil {
		stalled.Reset(d.patience)
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(d.patience)) // a writer without deadlines needs none
		_, err = io.CopyN(w, content, smallTransfer)
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// safeName replaces what could name another folder or disguise the extension.
func safeName(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control) || strings.ContainsRune(`/\:"`, r) {
			return '_'
		}
		return r
	}, name)
}
