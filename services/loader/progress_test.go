package loader_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/termflow/termflow/internal/pipeline/progress"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/testkit/kafkatest"
	pb "github.com/termflow/termflow/proto/termflow/v1"
	"github.com/termflow/termflow/services/loader"
)

func TestAWatchThatWaitsForTheLoaderRecordsThatAndTheSizeOfTheLoad(t *testing.T) {
	t.Parallel()
	const objects = 1000
	folder, ctx := t.TempDir(), kafkatest.Context(t)
	for i := range objects {
		must(t, os.WriteFile(filepath.Join(folder, fmt.Sprint(i)), nil, 0o600))
	}
	p := kafkatest.NewBroker(t).CreatePipeline(nil)
	catalog := openCatalog(t, p, folder)
	location := catalog.Sources()[0].String()
	must(t, loader.AddSources(ctx, p, []*pb.Source{{Location: location}}))
	kafkatest.Go(t, func(ctx context.Context) error {
		loader.NewScanner(p, catalog, loader.ScanOptions{}).Watch(ctx, loader.Schedule{Interval: 10 * time.Millisecond}, catalog.Sources(), nil)
		return nil
	})
	kafkatest.Eventually(t, "the next scan is put off", func() bool { return p.Settings.Scan(location).GetDelayed() != nil })
	report, err := p.Progress.MeasureStages(ctx, p.Stage(topology.Loader))
	if must(t, err); report.Objects != (progress.Objects{Total: objects}) {
		t.Errorf("before the loader has started: %+v", report.Objects)
	}
}
