// Package monitoring tests config/monitoring and its manual against a real Prometheus.
package monitoring

import (
	"os"
	"path/filepath"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/wfmend/wfmend/test/harness"
)

const manual = "docs/metrics.md"

// read returns a file, named from the top of the repository.
func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(harness.Root(), path))
	harness.Must(t, err)
	return data
}

// decode reads a YAML or JSON file.
func decode[T any](t *testing.T, path string) (value T) {
	t.Helper()
	harness.Must(t, yaml.Unmarshal(read(t, path), &value))
	return value
}

func write(t *testing.T, folder, name string, data []byte) string {
	t.Helper()
	path := filepath.Join(folder, name)
	harness.Must(t, os.WriteFile(path, data, 0o600))
	return path
}

func tool(t *testing.T, name string) string {
	t.Helper()
	path, err := harness.Tool(name)
	harness.Must(t, err)
	return path
}
