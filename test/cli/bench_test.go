package cli_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	mt "github.com/wfmend/wfmend/internal/mend/mendtest"
	"github.com/wfmend/wfmend/test/harness"
	"github.com/wfmend/wfmend/test/recordings"
)

const listBytes, maxTimesItsSize = 50 << 20, 8

// BenchmarkRepairOfALargeList reports the peak memory of `wfmend repair -f`, printing YAML. It needs Linux.
func BenchmarkRepairOfALargeList(b *testing.B) {
	workflow := recordings.Load(strandedGroup).Workflow().Object
	asJSON, asYAML := append(mt.JSON(workflow), ','), mt.Must(yaml.Marshal([]any{workflow}))
	for format, list := range map[string]string{
		"json": fmt.Sprintf(`{"apiVersion": "v1", "items": [%s null], "kind": "List"}`, bytes.Repeat(asJSON, listBytes/len(asJSON))),
		"yaml": fmt.Sprintf("apiVersion: v1\nitems:\n%skind: List\n", bytes.Repeat(asYAML, listBytes/len(asYAML))),
	} {
		b.Run(format, func(b *testing.B) {
			path := filepath.Join(b.TempDir(), "list")
			harness.Must(b, os.WriteFile(path, []byte(list), 0o600))
			output := &peakReader{}
			for b.Loop() {
				output.command = exec.CommandContext(b.Context(), harness.Binary(b), "repair", "-f", path)
				output.command.Stdout = output
				harness.Must(b, output.command.Run())
			}
			times := output.peakKiB * 1024 / listBytes
			b.ReportMetric(output.peakKiB/1024, "peak-MiB")
			if times == 0 || times > maxTimesItsSize {
				b.Errorf("the peak is %.1f times the List's size; want at most %d", times, maxTimesItsSize)
			}
		})
	}
}

// peakReader reads the kernel's high-water mark whenever the command prints: a child's rusage counts its parent too.
type peakReader struct {
	command *exec.Cmd
	peakKiB float64
}

func (p *peakReader) Write(output []byte) (int, error) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.command.Process.Pid)) // It may have ended.
	_, mark, _ := strings.Cut(string(status), "VmHWM:")
	var kib float64
	_, _ = fmt.Sscan(mark, &kib)
	p.peakKiB = max(p.peakKiB, kib)
	return len(output), nil
}
