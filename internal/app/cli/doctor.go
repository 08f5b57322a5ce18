package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/app/output"
	"github.com/termflow/termflow/internal/corpus/admin/doctor"
	"github.com/termflow/termflow/internal/ingest/avro"
	"github.com/termflow/termflow/internal/ingest/source"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/platform/display"
)

func doctorCommand() *cobra.Command {
	var options struct {
		Output output.Options
		indexOptions
	}
	var registry avro.Options
	cmd := &cobra.Command{
		Use: "doctor [SOURCE...]", Short: "Check each dependency, permission and topic setting, and say how to fix any fault",
		Long: `Works before the pipeline exists, and never creates it. It then lists the settings that topics
need if an administrator creates them. The sources named are checked beside the remembered ones.`,
		Example: "  termflow doctor --brokers kafka:9092 --offload-path s3://blobs/termflow s3://bucket/reports",
	}
	config.Bind(cmd.Flags(), "Doctor", &options)
	config.Bind(cmd.Flags(), "Schema Registry", &registry)
	command.AddCommonFlags(cmd, "format elasticsearch offload-path s3-endpoint schema-registry")
	return withConsole(cmd, func(ctx context.Context, con *console, args []string) error {
		sources, err := source.ParseAll(args)
		if err != nil {
			return command.Usage(err)
		}
		con.options.NoIndex = options.NoIndex
		con.progress.Set("checking")
		findings, err := doctor.Examine(ctx, con.options, registry, sources, con.log)
		err = errors.Join(err, list(con, options.Output, columns("status check detail"), findings, func(f doctor.Finding) []any {
			return []any{string(f.Verdict), f.Check, f.Detail}
		}))
		if err != nil {
			return err
		}
		checks := display.Plural(len(findings), "check")
		verdict := "Nothing is wrong."
		if slices.ContainsFunc(findings, func(f doctor.Finding) bool { return f.Check == doctor.CorpusCheck && f.Verdict == doctor.Note }) {
			verdict = "Nothing is wrong with the pipeline, but not all objects could be loaded."
		}
		if failed := slices.DeleteFunc(findings, func(f doctor.Finding) bool { return !f.IsFailure() }); len(failed) > 0 {
			return fmt.Errorf("%d of %s failed", len(failed), checks)
		}
		con.say("%s", verdict)
		return nil
	})
}
