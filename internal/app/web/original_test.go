package web_test

import (
	"context"
	"io"
	"mime"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"
	"google.golang.org/protobuf/proto"

	"github.com/termflow/termflow/internal/app/web"
	"github.com/termflow/termflow/internal/corpus"
	"github.com/termflow/termflow/internal/corpus/query"
	"github.com/termflow/termflow/internal/ingest/extract/unzip/ziptest"
	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/testkit/clitest"
	"github.com/termflow/termflow/internal/testkit/kafkatest"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// originals is a server of a fixture's corpus.
type originals struct {
	t      *testing.T
	corpus *corpus.Corpus
	route  string
}

// publicListener listens on loopback, but says that it does on every interface.
type publicListener struct{ net.Listener }

func (publicListener) Addr() net.Addr { return &net.TCPAddr{IP: net.IPv4zero} }

func serveOriginals(t *testing.T, fixture *clitest.Fixture, options web.Options, public bool) originals {
	t.Helper()
	where := config.Defaults[corpus.Options]()
	where.Local.Data = fixture.Data
	c, err := corpus.Connect(t.Context(), where, zap.NewNop(), nil, false)
	must(t, err)
	t.Cleanup(func() { must(t, c.Close()) })
	must(t, c.Open(t.Context()))
	listener, err := web.Listen(t.Context(), "127.0.0.1:0")
	must(t, err)
	route := web.URL(listener) + "api/v1/original?id="
	if public {
		listener = publicListener{listener}
	}
	kafkatest.Go(t, func(ctx context.Context) error {
		return web.New(query.New(c), nil, options, zap.NewNop(), nil).Serve(ctx, listener)
	})
	return originals{t, c, route}
}

func serveLocally(t *testing.T, fixture *clitest.Fixture) originals {
	t.Helper()
	return serveOriginals(t, fixture, web.Options{RequestTimeout: time.Minute}, false)
}

func (o originals) get(id string) reply {
	o.t.Helper()
	return send(o.t, http.MethodGet, o.route+url.QueryEscape(id), "")
}

// addForeign does what a router does with another producer's record.
func (o originals) addForeign(id string) {
	o.t.Helper()
	p := o.corpus.Pipeline
	copied := &pb.Copy{Id: id, Kind: pb.Kind_KIND_DOCUMENT, Origin: &pb.Origin{Log: "theirs"}, Document: &pb.Document{Text: "Foreign words."}}
	payload, err := proto.Marshal(copied)
	must(o.t, err)
	rec := kafka.Record{Topic: p.Topic(topology.Inbox), Key: record.CopyKey(copied), Partition: record.PartitionOf(id, p.Settings.Partitions())}
	must(o.t, p.Payloads.Set(o.t.Context(), &rec, payload))
	must(o.t, p.Kafka.Produce(o.t.Context(), []kafka.Record{rec}))
}

func TestOriginalIsAnInertAttachment(t *testing.T) {
	t.Parallel()
	const page, table = "<html><script>alert(1)</script><p>Whales sing.</p></html>", "id,text\n7,Ships sail.\n"
	fixture, archive := clitest.New(t), string(ziptest.Zip(t, "in/a.txt", "Squid swim."))
	fixture.Write("sea/page.html", page)
	fixture.Write("rows.csv", table)
	fixture.Write("all.zip", archive)
	fixture.Write("é\"; a=\r\nb\u202etxt.txt", "Odd names.")
	fixture.Do("run", fixture.Docs, "--no-index", "--text-field", "text", "--id-field", "id")
	server := serveLocally(t, fixture)
	for _, c := range []struct{ id, name, content string }{
		{fixture.ID("sea/page.html"), "page.html", page},
		{filepath.Join(fixture.Docs, "sea/page.html"), "page.html", page},
		{fixture.ID("rows.csv") + "#row=7", "rows.csv", table},
		{fixture.ID("all.zip") + "#row=in/a.txt", "all.zip", archive},
		{fixture.ID("é\"; a=\r\nb\u202etxt.txt"), "é_; a=__b_txt.txt", "Odd names."},
	} {
		got := server.get(c.id)
		disposition, parameters, err := mime.ParseMediaType(got.header.Get("Content-Disposition"))
		if got.body != c.content || err != nil || disposition != "attachment" || len(parameters) != 1 || parameters["filename"] != c.name {
			t.Errorf("%q: %+v", c.id, got)
		}
		if got.header.Get("Content-Type") != "application/octet-stream" || got.header.Get("X-Content-Type-Options") != "nosniff" ||
			!strings.HasPrefix(got.header.Get("Content-Security-Policy"), "sandbox;") {
			t.Errorf("%q could run: %v", c.id, got.header)
		}
	}
	server.get(fixture.ID("rows.csv")+"#row=8").want(t, 404, "no document")
	server.get("").want(t, 400, "id is empty")

	fixture.Write("sea/page.html", "Edited.")
	server.get(fixture.ID("sea/page.html")).want(t, 200, "Edited.")
	fixture.Remove("sea/page.html")
	server.get(fixture.ID("sea/page.html")).want(t, 404, "has gone since it was loaded")
	must(t, os.Rename(fixture.Docs, fixture.Docs+".away"))
	server.get(fixture.ID("rows.csv")+"#row=7").want(t, 404, "out of this server's reach")
}

func TestOriginalIsOnlyWhatTheLoaderLoaded(t *testing.T) {
	t.Parallel()
	fixture := clitest.New(t)
	beside := filepath.Dir(fixture.Docs)
	for _, name := range []string{"out.txt", "hidden.txt", "sub/private.txt", "taken.txt", "target.txt", "../single.txt"} {
		fixture.Write(name, "Whales sing.")
	}
	for _, name := range []string{"../private.txt", ".env", "left-out.txt"} {
		fixture.Write(name, "secret")
	}
	must(t, os.Symlink("target.txt", filepath.Join(fixture.Docs, "link.txt")))
	load := []string{"run", fixture.Docs, filepath.Join(beside, "single.txt"), "--no-index", "--exclude", "left-out.txt"}
	fixture.Do(load...)
	server := serveLocally(t, fixture)

	for _, name := range []string{"../private.txt", "taken.txt"} {
		server.addForeign(fixture.ID(name))
	}
	fixture.Do(load...)
	server.get(fixture.ID("../private.txt")).want(t, 404, "came from a topic")
	server.get(fixture.ID("taken.txt")).want(t, 404, "came from a topic")

	fixture.Write("new.txt", "secret")
	for _, id := range []string{fixture.ID(".env"), fixture.ID("left-out.txt"), fixture.ID("new.txt"), fixture.ID("") + "/../private.txt"} {
		server.get(id).want(t, 404, "no document")
	}

	server.get(fixture.ID("link.txt")).want(t, 200, "Whales sing.")
	server.get(fixture.ID("../single.txt")).want(t, 200, "Whales sing.")
	for _, c := range []struct{ swapped, target, asked, want string }{
		{"out.txt", "../private.txt", "out.txt", "leads outside the source"},
		{"sub", "..", "sub/private.txt", "behind a link"},
		{"hidden.txt", ".env", "hidden.txt", "goes through a link"},
		{"../single.txt", "private.txt", "../single.txt", "goes through a link"},
	} {
		must(t, os.RemoveAll(filepath.Join(fixture.Docs, c.swapped)))
		must(t, os.Symlink(c.target, filepath.Join(fixture.Docs, c.swapped)))
		server.get(fixture.ID(c.asked)).want(t, 404, c.want)
	}
}

func TestOriginalsAreOptInBeyondLoopback(t *testing.T) {
	t.Parallel()
	fixture := seaFixture(t)
	fixture.Do("run", fixture.Docs, "--no-index")
	options := web.Options{RequestTimeout: time.Minute}
	serveOriginals(t, fixture, options, true).get(fixture.ID("ships.txt")).want(t, 403, "--allow-originals")
	options.AllowOriginals = true
	serveOriginals(t, fixture, options, true).get(fixture.ID("ships.txt")).want(t, 200, "left the harbour")
}

func TestOriginalThatIsRewrittenMidwayDoesNotPassForWhole(t *testing.T) {
	t.Parallel()
	fixture := seaFixture(t)
	fixture.Do("run", fixture.Docs, "--no-index")
	const size = 256 << 20 // more than the sockets hold
	path := filepath.Join(fixture.Docs, "ships.txt")
	must(t, os.Truncate(path, size))
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, serveLocally(t, fixture).route+url.QueryEscape(path), nil)
	must(t, err)
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	defer response.Body.Close()
	must(t, os.Chtimes(path, time.Time{}, time.Unix(1, 0)))
	if got, err := io.Copy(io.Discard, response.Body); err == nil || response.ContentLength != size {
		t.Errorf("got %d of %d bytes, %v", got, response.ContentLength, err)
	}
}
