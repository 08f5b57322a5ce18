package cli

import (
	"context"
	"errors"
	"net"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/app/web"
	"github.com/termflow/termflow/internal/corpus"
	"github.com/termflow/termflow/internal/corpus/push"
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
		Long: "It works beside whatever is loading or rebuilding the corpus, and only reads without --allow-write.",
		Example: `  termflow serve
  termflow serve --listen :8080 --token-file token.txt --allowed-hosts search.example.com
  termflow serve --brokers kafka:9092 --elasticsearch http://search:9200 --allow-write`,
		Args: cobra.NoArgs,
	}
	config.Bind(cmd.Flags(), "Web", &options)
	config.Bind(cmd.Flags(), "Operations", &ops)
	command.AddCommonFlags(cmd, "listen token token-file allow-anonymous allowed-hosts allow-write write-token-file elasticsearch")
	return withConsole(cmd, func(ctx context.Context, con *console, _ []string) error {
		if err := options.Web.Validate(options.Listen); err != nil {
			return command.Usage(err)
		}
		if options.Web.AllowWrite && con.options.Embedded() {
			return command.Usage(errors.New("--allow-write needs --brokers, since `serve` runs nothing that would load a push; " +
				"on a data folder, use `termflow run --watch --listen 127.0.0.1:8080 --allow-write`"))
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
		registry.MustRegister(c.Pipeline.Health.Collector(ctx, con.log, explorer.Reading))
		con.say("Serving on %s (press Ctrl-C to stop).", web.URL(listener))
		group, ctx := errgroup.WithContext(retry.WithPatience(ctx, retry.Forever))
		group.Go(func() error { return con.serveWeb(ctx, c, explorer, options.Web, registry, listener) })
		group.Go(func() error { return observe.NewServer(ops, registry, explorer.Ready, con.log).Run(ctx) })
		return errors.Join(group.Wait(), c.Close())
	})
}

// serveWeb answers until ctx ends. The registry may be nil.
func (con *console) serveWeb(
	ctx context.Context, c *corpus.Corpus, explorer *query.Explorer, options web.Options, registry prometheus.Registerer, listener net.Listener,
) (err error) {
	var writer *push.Writer
	if options.AllowWrite {
		if writer, err = push.NewWriter(c, options.MaxPushSize); err != nil {
			return err
		}
		defer writer.Close()
	}
	return web.New(explorer, writer, options, con.log, registry).Serve(ctx, listener)
}
