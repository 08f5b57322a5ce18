package cli

import (
	"context"
	"errors"
	"fmt"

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
	var format output.Options
	var registry avro.Options
	cmd := &cobra.Command{
		Use: "doctor [SOURCE...]", Short: "Check each dependency, permission and topic setting, and say how to fix any fault",
		Long: `Works before the pipeline exists, and never creates it. It then lists the settings that topics
need if an administrator creates them. The sources named are checked beside the remembered ones.`,
		Example: "  termflow doctor --brokers kafka:9092 --offload-path s3://blobs/termflow s3://bucket/reports",
	}
	config.Bind(cmd.Flags(), "Doctor", &format)
	config.Bind(cmd.Flags(), "Schema Registry", &registry)
	return withConsole(cmd, func(ctx context.Context, con *console, args []string) error {
		sources, err := source.ParseAll(args)
		if err != nil {
			return command.Usage(err)
		}
		con.progress.Set("checking")
		findings, err := doctor.Examine(ctx, con.options, registry, sources, con.log)
		con.progress.Clear()
		w := output.New(con.out, format, output.Column{Name: "status"}, output.Column{Name: "check"}, output.Column{Name: "detail"})
		failed := 0
		for _, finding := range findings {
			if finding.Verdict == doctor.Failed {
				failed++
			}
			err = errors.Join(err, w.Write(finding, string(finding.Verdict), finding.Check, finding.Detail))
		}
		if err := errors.Join(err, w.Close()); err != nil {
			return err
		}
		if failed > 0 {
			return fmt.Errorf("%d of %s failed", failed, display.Plural(len(findings), "check"))
		}
		con.say("Nothing is wrong.")
		return nil
	})
}
