package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/corpus/query"
	"github.com/termflow/termflow/internal/platform/disk"
	"github.com/termflow/termflow/internal/platform/display"
)

func matrixCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "matrix FILE.parquet [QUERY]", Short: "Write every document's terms and scores to a Parquet file",
		Long: `A row has a document's id, title, time, type, language and metadata, and its terms and
phrases, each with its word, count and exact score. Rows are in the order of the ids.
An existing file is replaced only once the new one is whole.`,
		Example: `  termflow matrix corpus.parquet
  termflow matrix oil.parquet crude oil --since 1987`,
		Args: startsWithParquetFile,
	}
	selector := bindSelection(cmd)
	command.AddCommonFlags(cmd, "elasticsearch "+selectionFlags)
	return withExplorer(cmd, func(ctx context.Context, con *console, explorer *query.Explorer, args []string) error {
		path := args[0]
		selection, err := selector.selection(args[1:])
		if err != nil {
			return err
		}
		var written query.Matrix
		err = disk.Export(path, func(w io.Writer) (err error) {
			written, err = explorer.WriteMatrix(ctx, selection, w)
			return err
		})
		con.progress.Clear()
		switch {
		case err == nil:
			summary := fmt.Sprintf("Wrote %s of %s to %s", scoresIn(written), display.Plural(written.Documents, "document"), path)
			selector.sumUp(con, summary, selection, written.Notes...)
		case errors.Is(err, query.ErrNoRows):
			selector.sumUp(con, "Wrote nothing", selection, written.Notes...)
			return fmt.Errorf("%w, so %s is left alone; widen the selection, or load some documents", err, path)
		}
		return err
	})
}

// startsWithParquetFile goes by the extension, or a query's first word would become a file.
func startsWithParquetFile(_ *cobra.Command, args []string) error {
	const advice = "name the file to write first, as in `termflow matrix corpus.parquet [QUERY]`"
	switch {
	case len(args) == 0:
		return errors.New(advice)
	case !strings.EqualFold(filepath.Ext(args[0]), ".parquet"):
		return fmt.Errorf("%.200q does not end in .parquet; %s", args[0], advice)
	case strings.Contains(args[0], "://"):
		return fmt.Errorf("%.200q is not a local file; write one, and copy it there", args[0])
	}
	return nil
}

func scoresIn(written query.Matrix) string {
	scores := display.Plural(written.Scores, "term score")
	if written.Phrases > 0 {
		scores += " and " + display.Plural(written.Phrases, "phrase score")
	}
	return scores
}
