package cli

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/spf13/cobra"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/app/output"
	"github.com/termflow/termflow/internal/corpus"
	"github.com/termflow/termflow/internal/corpus/admin/records"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/platform/kafka"
)

func catCommand() *cobra.Command {
	var options struct {
		Format string `flag:"format" default:"jsonl" enum:"table,jsonl,csv" placeholder:"FORMAT" help:"How results are printed."`
		Key    string `flag:"key" placeholder:"ID" help:"Print only the records with this key, and those of its rows."`
		Limit  int    `flag:"limit" min:"0" help:"Stop after this many records; 0 means all."`
	}
	cmd := &cobra.Command{
		Use: "cat TOPIC", Short: "Print a topic's records, decoded",
		Long: `TOPIC is a role, such as documents or scores, or a full name. Records come partition by partition,
oldest first, with offloaded values fetched. A null value is a deletion.`,
		Example: "  termflow cat scores --limit 1\n  termflow cat manifest --key s3://bucket/report.pdf",
		Args:    oneArgument("name one topic, such as documents, term-counts or scores"),
	}
	config.Bind(cmd.Flags(), "Records", &options)
	command.AddCommonFlags(cmd, "format key limit")
	return withCorpus(cmd, func(ctx context.Context, con *console, c *corpus.Corpus, args []string) error {
		topic, err := records.Resolve(c.Pipeline, args[0])
		if err != nil {
			return command.Usage(err)
		}
		// Reading a deleted topic would look like an outage.
		if _, err := c.Pipeline.Kafka.Require(ctx, topic.Name, "was deleted; see `termflow doctor`"); err != nil {
			return err
		}
		const widestValue = 200
		w := output.New(con.out, output.Options{Format: options.Format},
			append(columns("partition offset key error"), output.Column{Name: "value", MaxWidth: widestValue})...)
		printed, enough := 0, errors.New("enough")
		err = c.Pipeline.Records.ReadAll(ctx, topic.Name, func(record kafka.Record) error {
			if options.Key != "" && !records.HasKey(topic.Role, record, options.Key) {
				return nil
			}
			decoded, err := records.Decode(ctx, c.Pipeline, topic.Role, record)
			if err == nil {
				err = w.Write(decoded, record.Partition, record.Offset, string(record.Key), decoded.Error, jsonCell{decoded.Value})
			}
			printed++
			if err == nil && printed == options.Limit {
				return enough
			}
			return err
		})
		if errors.Is(err, enough) {
			err = nil
		}
		return errors.Join(err, w.Close())
	})
}

// jsonCell is encoded only by the formats that print cells.
type jsonCell struct{ value any }

func (c jsonCell) String() string {
	encoded, err := json.Marshal(c.value)
	if err != nil {
		return err.Error()
	}
	return string(encoded)
}
