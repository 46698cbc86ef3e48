// Package compatibility holds this source to what its releases promised.
//
// The files in testdata came from a released binary: flags.txt from its help, repaired.jsonl and
// undone.jsonl from its repair and undo of original.jsonl, and the JSON files from the commands in
// TestJSONOutput. Add to them when a release adds something, and never change what is there.
package compatibility

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"reflect"
	"strings"
	"testing"

	"github.com/wfmend/wfmend/test/harness"
)

// wfmend runs a command line, and returns its standard output and exit code.
func wfmend(t *testing.T, line string) (stdout []byte, code int) {
	t.Helper()
	var stderr bytes.Buffer
	command := exec.CommandContext(t.Context(), harness.Binary(t), strings.Fields(line)...)
	command.Stderr = &stderr
	stdout, err := command.Output()
	if err != nil {
		t.Logf("wfmend %s: %v\n%s", line, err, &stderr)
	}
	return stdout, command.ProcessState.ExitCode()
}

func mustRun(t *testing.T, line string) []byte {
	t.Helper()
	stdout, code := wfmend(t, line)
	if code != 0 {
		t.FailNow()
	}
	return stdout
}

func read(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	harness.Must(t, err)
	return data
}

func decode[T any](t *testing.T, data []byte) (value T) {
	t.Helper()
	harness.Must(t, json.Unmarshal(data, &value))
	return value
}

// missing lists where got lacks or changes something of want. It may have more fields, since adding one breaks nobody.
func missing(path string, want, got any) (paths []string) {
	switch want := want.(type) {
	case map[string]any:
		fields, _ := got.(map[string]any)
		for key, value := range want {
			paths = append(paths, missing(path+"."+key, value, fields[key])...)
		}
		return paths
	case []any:
		if items, _ := got.([]any); len(items) == len(want) {
			for i := range want {
				paths = append(paths, missing(fmt.Sprintf("%s[%d]", path, i), want[i], items[i])...)
			}
			return paths
		}
	}
	if !reflect.DeepEqual(want, got) {
		paths = append(paths, fmt.Sprintf("%s is %v, and was %v", path, got, want))
	}
	return paths
}
