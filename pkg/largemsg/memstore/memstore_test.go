package memstore_test

import (
	"testing"

	"github.com/termflow/termflow/pkg/largemsg/memstore"
	"github.com/termflow/termflow/pkg/largemsg/storetest"
)

func TestContract(t *testing.T) {
	storetest.Run(t, memstore.New(), "bucket")
}
