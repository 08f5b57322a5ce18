package pdf

import (
	"context"

	"github.com/klippa-app/go-pdfium/requests"
)

// OpenPath asks PDFium to open a file by itself.
func (e *Engine) OpenPath(ctx context.Context, path string) (opened bool, err error) {
	instance, err := e.instance(ctx)
	if err != nil {
		return false, err
	}
	_, openErr := instance.OpenDocument(&requests.OpenDocument{FilePath: &path})
	return openErr == nil, instance.Close()
}
