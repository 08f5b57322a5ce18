package cli

import (
	"context"
	"errors"
	"path/filepath"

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
		Long: "It waits for a corpus, works beside whatever loads it, and changes it only with --allow-write.",
		Example: `  termflow serve
  termflow serve --listen :8080 --token-file token.txt --allowed-hosts search.example.com
  termflow serve --brokers kafka:9092 --elasticsearch http://search:9200 --allow-write`,
		Args: cobra.NoArgs,
	}
	config.Bind(cmd.Flags(), "Web", &options)
	config.Bind(cmd.Flags(), "Operations", &ops)
	command.AddCommonFlags(cmd, "listen token token-file allow-anonymous allowed-hosts allow-write write-token-file search-log elasticsearch")
	return withConsole(cmd, func(ctx context.Context, con *console, _ []string) error {
		if err := options.Web.Validate(options.Listen); err != nil {
			return command.Usage(err)
		}
		if options.Web.AllowWrite && con.options.Embedded() {
			return command.Usage(errors.New("--allow-write needs --brokers, since `serve` runs nothing that would load a push; " +
				"on a data folder, use `termflow run --watch --listen 127.0.0.1:8080 --allow-write`"))
		}
		registry := observe.NewRegistry()
		serve := func(served web.Corpus, writer *push.Writer) error {
			listener, err := web.Listen(ctx, options.Listen)
			if err != nil {
				return err
			}
			con.say("Serving on %s (press Ctrl-C to stop).", web.URL(listener))
			group, ctx := errgroup.WithContext(retry.WithPatience(ctx, retry.Forever))
			group.Go(func() error { return web.New(served, writer, options.Web, con.log, registry).Serve(ctx, listener) })
			group.Go(func() error { return observe.NewServer(ops, registry, served.Ready, con.log).Run(ctx) })
			return group.Wait()
		}
		if con.options.Embedded() {
			return con.serveFolder(ctx, registry, serve)
		}
		return con.serveCluster(ctx, options.Web, registry, serve)
	})
}

// serveFunc answers until the command is stopped. The writer is nil without --allow-write.
type serveFunc func(web.Corpus, *push.Writer) error

// serveFolder serves whichever corpus is in the data folder, now or later.
func (con *console) serveFolder(ctx context.Context, registry prometheus.Registerer, serve serveFunc) error {
	// Whoever reads a command on the page may be in any working directory.
	data, err := filepath.Abs(con.options.Local.Data)
	if err == nil {
		err = con.cmd.Flags().Set("data", data)
	}
	if err != nil {
		return err
	}
	con.options.LocationFlags = con.locationFlags()
	lookout, err := query.NewLookout(ctx, con.options, con.log, func(news string) { con.say("%s", news) })
	if err != nil {
		return err
	}
	registry.MustRegister(lookout)
	return errors.Join(serve(lookout, nil), lookout.Close())
}

// serveCluster serves a pipeline that may be created later, as the services start.
func (con *console) serveCluster(ctx context.Context, options web.Options, registry prometheus.Registerer, serve serveFunc) error {
	c, err := corpus.Connect(ctx, con.options, con.log, registry, false)
	if err != nil {
		return err
	}
	explorer := query.New(c)
	registry.MustRegister(c.Pipeline.Health.Collector(ctx, con.log, explorer.Reading))
	return closing(c, withWriter(c, options, func(writer *push.Writer) error { return serve(explorer, writer) }))
}

// withWriter calls use with a writer of pushes, or with nil if the options allow none.
func withWriter(c *corpus.Corpus, options web.Options, use func(*push.Writer) error) error {
	if !options.AllowWrite {
		return use(nil)
	}
	writer, err := push.NewWriter(c, options.MaxPushSize)
	if err != nil {
		return err
	}
	defer writer.Close()
	return use(writer)
}
