package largemsg_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/termflow/termflow/pkg/largemsg"
)

func TestConfigFromProperties(t *testing.T) {
	for _, tc := range []struct {
		properties map[string]string
		want       largemsg.Config
	}{
		{map[string]string{"bootstrap.servers": "kafka", "large.message.base.path": ""}, largemsg.Config{}},
		{
			map[string]string{
				"large.message.base.path":         "s3://b/p/ ",
				"large.message.max.byte.size":     "0",
				"large.message.id.generator":      "com.bakdata.kafka.MurmurHashIdGenerator",
				"large.message.use.headers":       "TRUE",
				"large.message.accept.no.headers": "true",
				"large.message.compression.type":  "lz4",
				"large.message.value.serde":       "org.example.Serde",
				"large.message.s3.region":         "eu-central-1",
			},
			largemsg.Config{
				BasePath: "s3://b/p/", Threshold: largemsg.OffloadAll, IDs: largemsg.MurmurHash,
				Protocol: largemsg.Headers, AcceptNoHeaders: true, Compression: largemsg.LZ4,
			},
		},
		{
			map[string]string{"s3backed.base.path": "s3://old/", "s3backed.max.byte.size": "5", "s3backed.region": "x", "large.message.max.byte.size": "7"},
			largemsg.Config{BasePath: "s3://old/", Threshold: 7},
		},
	} {
		if got, err := largemsg.ConfigFromProperties(tc.properties); err != nil || !reflect.DeepEqual(got, tc.want) {
			t.Errorf("%v: got %+v, %v", tc.properties, got, err)
		}
	}
}

func TestBadPropertiesAreNamedButNotPrinted(t *testing.T) {
	for _, name := range []string{"max.byte.size", "id.generator", "use.headers", "accept.no.headers", "compression.type", "secret.key"} {
		_, err := largemsg.ConfigFromProperties(map[string]string{"large.message." + name: "hunter2"})
		wantKind(t, err, largemsg.ErrConfig)
		if !strings.Contains(err.Error(), "large.message."+name) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %q", name, err)
		}
	}
}
