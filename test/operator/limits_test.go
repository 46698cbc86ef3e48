package operator_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/test/harness"
)

// startMeasured runs an operator with the bundle's limit on memory.
func (r *rig) startMeasured() *rig {
	r.Operator = cluster.StartOperator(r.t, harness.OperatorOptions{
		Args: []string{"--accept-likely"}, Env: []string{"GOMEMLIMIT=512MiB"}, WithoutRace: true,
	})
	return r
}

func (r *rig) assertPeakBelow(mebibytes float64) {
	r.t.Helper()
	peak := harness.PeakMiB(r.Process)
	r.t.Logf("the peak was %.0f MiB", peak)
	if peak == 0 || peak > mebibytes {
		r.t.Errorf("want a peak of at most %.0f MiB", mebibytes)
	}
}

func TestALedgerOfMillionsOfEmptyEntriesCostsLittleMemory(t *testing.T) {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = fmt.Fprintf(writer, `{"version":1,"repairs":[%s{}]}`, strings.Repeat("{},", 2_790_000))
	harness.Must(t, writer.Close())
	r := newRig(t, v1alpha1.ModeRepair)
	for i := range 4 {
		workflow := fresh(stoppedDaemon, fmt.Sprint("w", i))
		workflow.SetAnnotations(map[string]string{
			v1alpha1.LedgerAnnotation: `{"version":2,"packed":"` + base64.StdEncoding.EncodeToString(packed.Bytes()) + `"}`,
		})
		r.Put(workflow)
	}
	r.startMeasured().AwaitMetric(4, "wfmend_unreadable_workflows", r.Label())
	r.AwaitIdle()
	equal(t, "named the limit", strings.Contains(r.Log(), "more than 40000 entries"), true)
	r.assertPeakBelow(200)
}

func TestAWorkflowWith150000FindingsIsHeldWithin450MiB(t *testing.T) {
	const count = 150_000
	asStoppedDaemons := strings.NewReplacer(
		`"type":"Pod","phase":"Succeeded"`, `"type":"Pod","phase":"Failed","podIP":"10.0.0.1"`,
		`"templateName":"client","startedAt"`, `"templateName":"db","outputs":{"exitCode":"143"},"startedAt"`)
	workflow, nodes := harness.Large(t, "large", count, 54) // The replacements take that to 59 MiB.
	encoder, err := zstd.NewWriter(nil)                     // Only zstd fits so many into etcd.
	harness.Must(t, err)
	packed := encoder.EncodeAll([]byte(asStoppedDaemons.Replace(string(nodes))), nil)
	workflow.Object["status"].(map[string]any)["compressedNodes"] = base64.StdEncoding.EncodeToString(packed)
	r := newRig(t, v1alpha1.ModeRepair)
	stored := r.Put(workflow)
	r.startMeasured()
	harness.Eventually(t, "the findings", func() bool { return r.Metric("wfmend_findings", r.Label(), `reason="too-large"`) > count-10 })
	r.AwaitIdle()
	r.assertUnwritten(stored)
	r.assertPeakBelow(450)
}
