package cli_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/corpus"
	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/searchlog"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/ranking/searches"
	op "github.com/termflow/termflow/internal/testkit/admintest"
	"github.com/termflow/termflow/internal/testkit/clitest"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// loggedSearch is a search as a server logs it, with the ranks that were opened.
type loggedSearch struct {
	minutesAgo    int
	tab, query    string
	hits, dropped uint64
	opened        []uint32
}

// loggedFixture is a corpus with a search log that nothing has joined yet.
func loggedFixture(t *testing.T, all ...loggedSearch) *clitest.Fixture {
	t.Helper()
	d, now := harbourFixture(t, "--no-index"), time.Now()
	tamperWith(t, d, func(c *corpus.Corpus) {
		p := c.Pipeline
		op.Must(t, p.Settings.Enable(t.Context(), searchlog.Joiner))
		var records []kafka.Record
		for _, s := range all {
			id, at := searchlog.NewID(s.tab), now.Add(-time.Duration(s.minutesAgo)*time.Minute)
			add := func(role topology.Role, event proto.Message) {
				value, err := record.MarshalInline(event)
				op.Must(t, err)
				records = append(records, kafka.Record{Topic: p.Topic(role), Partition: id.Partition(p.Settings.Partitions()), Time: at, Key: []byte(id), Value: value})
			}
			add(searchlog.Searches, &pb.Search{Time: at.UnixMilli(), Query: s.query, Hits: s.hits, Dropped: s.dropped})
			for _, rank := range s.opened {
				add(searchlog.Openings, &pb.Opening{Time: at.UnixMilli(), Rank: rank})
			}
		}
		op.Must(t, p.Kafka.Produce(t.Context(), records))
	})
	return d
}

func expectText(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestSearchesJoinsADataFoldersLogAndReportsIt(t *testing.T) {
	t.Parallel()
	d := loggedFixture(t,
		loggedSearch{minutesAgo: 300, tab: "a", query: "anchor", hits: 2, dropped: 4},
		loggedSearch{minutesAgo: 20, tab: "a", query: "wale"},
		loggedSearch{minutesAgo: 19, tab: "a", query: "whale", hits: 9, opened: []uint32{1, 2}},
		loggedSearch{minutesAgo: 18, tab: "b", query: "Wale"},
		loggedSearch{minutesAgo: 17, tab: "b", query: "whale", hits: 9, opened: []uint32{5}},
		loggedSearch{minutesAgo: 16, tab: "b", query: "WHALE", hits: 9},
		loggedSearch{minutesAgo: 200, tab: "b", query: "too late", hits: 1},
	)
	all := d.Do("searches")
	expectText(t, all.Stdout, `Commonest:
QUERY   SEARCHES  CLICKED  EMPTY  MEAN RANK  TRIED NEXT
whale          3        2      0        2.7
wale           2        0      2             whale (2)
anchor         1        0      0

Found nothing:
QUERY  SEARCHES  CLICKED  EMPTY  MEAN RANK  TRIED NEXT
wale          2        0      2             whale (2)

Found something, but nothing was opened:
QUERY   SEARCHES  CLICKED  EMPTY  MEAN RANK  TRIED NEXT
anchor         1        0      0

`)
	expectText(t, all.Stderr, `6 searches for 3 queries in 3 sessions: 2 (33%) found nothing, and 2 (33%) had a hit opened, at a mean rank of 2.7.
Not counted: 1 event that came too late to be joined.
Not counted: 4 events that a server could not write.
`)
	recent := d.Do("searches", "--since", "1h", "--only", "Unopened")
	expectText(t, recent.Stdout, "Found something, but nothing was opened: none\n\n")
	if !strings.HasPrefix(recent.Stderr, "5 searches for 2 queries in 2 sessions since 2") || strings.Contains(recent.Stderr, "Not counted") {
		t.Errorf("the last hour: %s", recent.Stderr)
	}
	expectText(t, d.Do("searches", "--format", "csv", "-n", "2").Stdout,
		"query,searches,clicked,empty,mean_rank,next,next_searches\nwhale,3,2,0,2.6666666666666665,,\nwale,2,0,2,,whale,2\n")
	expectText(t, d.Do("searches", "--format", "jsonl", "--only", "empty").Stdout,
		`{"query":"wale","searches":2,"clicked":0,"empty":2,"next":[{"query":"whale","searches":2,"clicked":2}]}`+"\n")
	none := d.Do("searches", "--since", "2001-03", "--through", "2001-03")
	expectText(t, none.Stdout+none.Stderr, "No searches were logged (2001-03-01 through 2001-03-31).\n")
	op.Mentions(t, d.Expect(command.WrongUsage, "searches", "--since", "soon").Stderr, "is not a time")
}

func TestQueriesStayTextAndOnlyATableIsCutShort(t *testing.T) {
	t.Parallel()
	hostile := []string{"\x1b[2Jred", "=1+cmd|'/c calc'", "a\nb\u202ec", strings.Repeat("long ", 150) + "end"}
	var all []loggedSearch
	for i, query := range hostile {
		all = append(all, loggedSearch{minutesAgo: 9 - i, tab: "a", query: query})
	}
	for i := range 10 {
		all = append(all, loggedSearch{query: fmt.Sprint("plain ", i)})
	}
	d := loggedFixture(t, all...)
	table, csv, jsonl := d.Do("searches", "--only", "empty").Stdout, d.Do("searches", "--format", "csv").Stdout, d.Do("searches", "--format", "jsonl").Stdout
	if strings.ContainsAny(table+csv+jsonl, "\x1b\u202e") {
		t.Errorf("a control character is printed: %q", table+csv+jsonl)
	}
	op.Mentions(t, table, `\x1b[2Jred  `, `a\nb\u202ec (1)`, "long… (1)")
	if strings.Count(table, "\n") != 13 || strings.Contains(table, "end") {
		t.Errorf("not ten short rows:\n%s", table)
	}
	op.Mentions(t, csv, "\n'=1+cmd", ",'=1+cmd", hostile[3], "plain 9")
	rows := clitest.Lines[searches.Row](t, jsonl)
	if len(rows) != 14 {
		t.Fatalf("%d lines of JSON", len(rows))
	}
	for i, query := range hostile {
		expectText(t, rows[i].Query, query)
	}
}

func TestEraseAsksFirstAndDeletesOnlyTheLog(t *testing.T) {
	t.Parallel()
	d := loggedFixture(t, loggedSearch{query: "whale"})
	op.Mentions(t, d.Expect(command.WrongUsage, "searches", "--erase", "--yes", "--until", "2001").Stderr, "the whole log")
	refused := d.Expect(command.Failed, "searches", "--erase")
	op.Mentions(t, refused.Stdout+refused.Stderr, "termflow.searches", "termflow.openings", "termflow.joined-searches", "no terminal")
	op.Mentions(t, d.Do("searches").Stdout, "whale")
	op.Mentions(t, d.Do("searches", "--erase", "--yes").Stderr, "Erased")
	op.Mentions(t, d.Expect(command.Failed, "searches").Stderr, "no search log", "serve --search-log")
	op.Mentions(t, d.Do("searches", "--erase").Stderr, "nothing to delete")
	op.Mentions(t, d.Do("verify").Stderr, "3 of 3 documents")
}
