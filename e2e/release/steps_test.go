package release_test

import "net/http"

// step is a command line of termflow, or a request as METHOD SERVER/PATH.
// It may hold $SOURCE, $INPUT and $PREFIX.
type step struct {
	line string
	body string
	// status is the exit status or HTTP status, if that is not success.
	status int
	// varies matches the paths of facts that may differ between two right answers.
	varies string
	// unlisted means that only the exit status counts.
	unlisted bool
	// cluster and folder each mean that the step is only for that kind of site.
	cluster, folder bool
}

// answers depend on nothing but the corpus's documents.
var answers = []step{
	{line: "search ship --limit 50"},
	{line: "search Leuchtturm --language de"},
	{line: "search whale --metadata author=Melville --metadata tags=sea --source $SOURCE --keyword whale"},
	{line: "search the-word-that-nothing-has"},
	{line: "similar $SOURCE/log.jsonl#row=1"},
	{line: "keywords $SOURCE/moby.txt --top 0"},
	{line: "keywords $SOURCE/large.txt --top 0"},
	{line: "keywords $SOURCE/log.jsonl#row=2 --top 0"},
	{line: "keywords article-1 --top 0", cluster: true},
	{line: "keywords --text kraken,gull,albatross,cargo,barrels,storm,smugglers,divers --language en --top 0"},
	{line: "term storm"},
	{line: "term ship --limit 50"},
	{line: "trending --since 2024-03-01 --until 2024-03-08"},

	{line: "GET web/api/v1/search?q=ship&limit=50&facets=50"},
	{line: "GET web/api/v1/document?id=$SOURCE/moby.txt"},
	{line: "GET web/api/v1/document?id=$SOURCE/large.txt"},
	{line: "GET web/api/v1/document?id=article-1", cluster: true},
	{line: "GET web/api/v1/keywords?id=$SOURCE/edited.txt&top=0"},
	{line: "POST web/api/v1/keywords?top=5&language=en", body: "The storm hid the whale from the ship."},
	{line: "GET web/api/v1/similar?id=$SOURCE/log.jsonl%23row=1"},
	{line: "GET web/api/v1/term?word=storms&language=en"},
	{line: "GET web/api/v1/trending?since=2024-03-01&until=2024-03-08&series=true"},
}

// records show all that is stored, history included.
var records = []step{
	{line: "status"},
	{line: "dead-letters"},
	{line: "dead-letters list --all"},
	{line: "dead-letters show $SOURCE/open.txt"},
	{line: "cat documents"},
	{line: "cat term-counts"},
	{line: "cat scores"},
	{line: "cat manifest"},
	{line: "cat metadata"},
	{line: "cat inbox"},
	{line: "cat dead-letters"},
	{line: "GET web/api/v1/counts"},
}

// operations are the rest of what a program may rely on. They need the sources.
var operations = []step{
	{line: "cat settings"},
	{line: "cat sources"},
	{line: "cat document-frequencies", varies: `\.terms\.`},
	{line: "cat $PREFIX.top-terms", cluster: true},
	{line: "cat $PREFIX.term-scores", cluster: true},
	{line: "metadata import metadata.csv --base $SOURCE --dry-run"},
	{line: "scan", cluster: true},
	{line: "status --wait --timeout 3m", status: someFailed},
	{line: "verify"},
	{line: "verify --repair"},
	{line: "doctor"},
	{line: "gc --dry-run"},
	{line: "gc --grace 1h"},
	{line: "keywords $SOURCE/absent.txt", status: 1},
	{line: "search", status: 2, unlisted: true},
	{line: "status --no-such-flag", status: 2, unlisted: true},
	{line: "--version", unlisted: true},
	{line: "completion bash", unlisted: true},

	{line: "GET web/"},
	{line: "GET web/healthz"},
	{line: "GET web/readyz"},
	{line: "GET web/api/v1/status"},
	{line: "GET web/api/v1/openapi.json", varies: `\.(description|summary|example)\b`},
	{line: "GET web/api/v1/document?id=absent", status: http.StatusNotFound},
	{line: "GET web/api/v1/search?misspelt=1", status: http.StatusBadRequest},
	{line: "POST web/api/v1/search", status: http.StatusMethodNotAllowed},
	{line: "GET termflow/metrics"},
	{line: "GET termflow-tfidf/v1/frequencies?term=ship", cluster: true},
	{line: "GET termflow-loader/healthz", cluster: true},
	{line: "GET termflow-loader/metrics", cluster: true},
	{line: "GET termflow-tokenizer/metrics", cluster: true},
	{line: "GET termflow-tfidf/metrics", cluster: true},
	{line: "GET termflow-indexer/metrics", cluster: true},
}

// lastOperations follow when the servers have stopped, and a file has been edited behind their backs.
var lastOperations = []step{
	{line: "verify", status: 1},
	{line: "run $SOURCE " + reading, status: someFailed},
	{line: "rebuild --idf smooth", unlisted: true},
	{line: "rebuild --abandon", unlisted: true},
	{line: "scan", status: someFailed, folder: true},
	{line: "dead-letters retry", cluster: true},
	{line: "dead-letters retry", status: someFailed, folder: true},
	{line: "dead-letters dismiss", unlisted: true},
	{line: "reset --dry-run"},
	{line: "reset", status: 1},
	{line: "reset --yes", unlisted: true},
}
