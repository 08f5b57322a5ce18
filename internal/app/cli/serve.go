package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/app/web"
	"github.com/termflow/termflow/internal/corpus"
	"github.com/termflow/termflow/internal/corpus/query"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/platform/observe"
	"github.com/termflow/termflow/internal/platform/retry"
)

func serveCommand() *cobra.Command {
	var options struct {
		Listen string `flag:"listen" default:"127.0.0.1:8080" placeholder:"ADDR" help:"Address to serve on. Any but loopback needs --token or --allow-anonymous."`
		Web    web.Options
	}
	var ops observe.OpsOptions
	cmd := &cobra.Command{
		Use: "serve", Short: "Serve the web page and the JSON API",
		Long: "The server is read-only, and works beside whatever is loading or rebuilding the corpus.",
		Example: `  termflow serve
  termflow serve --listen :8080 --token-file token.txt --allowed-hosts search.example.com`,
		Args: cobra.NoArgs,
	}
	config.Bind(cmd.Flags(), "Web", &options)
	config.Bind(cmd.Flags(), "Operations", &ops)
	command.AddCommonFlags(cmd, "listen token token-file allow-anonymous allowed-hosts elasticsearch")
	return withConsole(cmd, func(ctx context.Context, con *console, _ []string) error {
		if err := options.Web.Validate(options.Listen); err != nil {
			return command.Usage(err)
		}
		registry := observe.NewRegistry()
		c, err := corpus.Connect(ctx, con.options, con.log, registry, false)
		if err != nil {
			return err
		}
		// A cluster's pipeline may be created later, as the services start, and
		// the explorer waits for it. Nothing is going to fill a data folder.
		if c.Options.Embedded() && !c.Folder.HasWriter() {
			err = c.Open(ctx)
		}
		if err != nil {
			return closing(c, err)
		}
		listener, err := web.Listen(ctx, options.Listen)
		if err != nil {
			return closing(c, err)
		}
		explorer := query.New(c)
		con.say("Serving on %s (press Ctrl-C to stop).", web.URL(listener))
		group, ctx := errgroup.WithContext(retry.WithPatience(ctx, retry.Forever))
		group.Go(func() error { return web.New(explorer, options.Web, con.log, registry).Serve(ctx, listener) })
		group.Go(func() error { return observe.NewServer(ops, registry, explorer.Ready, con.log).Run(ctx) })
		return errors.Join(group.Wait(), c.Close())
	})
}
