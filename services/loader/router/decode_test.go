package router

import (
	"encoding/json"
	"testing"
)

func TestAJSONFieldIsFoundByNameOrPath(t *testing.T) {
	var object map[string]json.RawMessage
	if err := json.Unmarshal([]byte(`{"a.b":1,"a":{"b":2,"c":[{"d":"x"}],"e":null}}`), &object); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{"a.b": "1", "a.c.0.d": `"x"`, "a.e": "null", "a.c.1": "", "a.c.-1": "", "a.b.c": "", "z.b": ""} {
		if got := jsonField(object, path); string(got) != want {
			t.Errorf("%s: got %s, want %s", path, got, want)
		}
	}
}
