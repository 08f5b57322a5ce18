package extract

import (
	"github.com/termflow/termflow/internal/ingest/extract/content"
	"github.com/termflow/termflow/internal/ingest/extract/legacy"
	"github.com/termflow/termflow/internal/ingest/extract/office"
	"github.com/termflow/termflow/internal/ingest/extract/unzip"
)

// zipped lets a reader of a zip's members take the file.
func zipped[T any](read func(*unzip.Archive, content.Host) (T, error)) func([]byte, content.Host) (T, error) {
	return func(data []byte, host content.Host) (found T, err error) {
		archive, err := unzip.Open(data, host)
		if err != nil {
			return found, err
		}
		return read(archive, host)
	}
}

var identifyZip = zipped(func(archive *unzip.Archive, _ content.Host) (string, error) { return office.Kind(archive), nil })

func isBareWorkbook(obj object) bool { return legacy.IsBareWorkbook(obj.data) }

func identifyOLE(data []byte, host content.Host) (string, error) {
	kind, err := legacy.KindOf(data, host)
	if kind == legacy.Encrypted {
		return "", content.ErrEncrypted
	}
	return string(kind), err
}
