//go:build database

package database_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/wfmend/wfmend/test/harness"
	"github.com/wfmend/wfmend/test/recordings"
)

const benchRows, maxMiB = 100_000, 100

// BenchmarkArchiveScan reports the peak memory of `wfmend archive scan`. It needs Linux.
func BenchmarkArchiveScan(b *testing.B) {
	for _, s := range servers {
		b.Run(s.name, func(b *testing.B) {
			r := newRig(b, s, newSchema)
			r.archive(row{uid: "seed", cluster: "seed"})
			r.exec("UPDATE argo_archived_workflows SET workflow = ?", string(recordings.BenchWorkflow()))
			numbers := fmt.Sprintf("seq_1_to_%d", benchRows)
			if s.postgres() {
				numbers = fmt.Sprintf("generate_series(1, %d) AS seq", benchRows)
			}
			r.exec("INSERT INTO argo_archived_workflows (clustername, uid, instanceid, namespace, name, phase, workflow) " +
				"SELECT 'default', md5(concat(seq)), instanceid, namespace, name, phase, workflow FROM argo_archived_workflows, " + numbers)
			harness.Binary(b)
			var peak float64
			for b.Loop() {
				peak = max(peak, r.scanPeakMiB())
			}
			b.ReportMetric(peak, "peak-MiB")
			if peak == 0 || peak >= maxMiB {
				b.Errorf("the peak is %.1f MiB; want under %d", peak, maxMiB)
			}
		})
	}
}

// scanPeakMiB reads the kernel's high-water mark while the scan runs: a child's rusage counts its parent too.
func (r *rig) scanPeakMiB() (peak float64) {
	var output strings.Builder
	scan := r.wfmend(r.url(archiveUser)+"?sslmode=disable", "archive", "scan", "-A")
	scan.Stdout, scan.Stderr = &output, &output
	harness.Must(r.t, scan.Start())
	for ; ; time.Sleep(50 * time.Millisecond) {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", scan.Process.Pid))
		_, mark, _ := strings.Cut(string(status), "VmHWM:")
		var kib float64
		if _, err := fmt.Sscan(mark, &kib); err != nil {
			break
		}
		peak = kib / 1024
	}
	if err := scan.Wait(); err != nil || !strings.Contains(output.String(), fmt.Sprintf("No findings in %d Workflows", benchRows)) {
		r.t.Fatalf("the scan ended with %v:\n%.2000s", err, &output)
	}
	return peak
}
