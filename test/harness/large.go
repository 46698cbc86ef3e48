package harness

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/klauspost/compress/zstd"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/wfmend/wfmend/test/recordings"
)

// Large returns a Workflow with one daemon to repair, and apart from it its nodes as JSON. Succeeded pods
// bring the nodes to this count, and an input of each brings the JSON to about this size.
func Large(t T, name string, count, mebibytes int) (workflow *unstructured.Unstructured, nodes []byte) {
	t.Helper()
	workflow = recordings.WithProof(recordings.LoadAged("v4.1.2/daemon-sigterm", time.Second).Workflow())
	client := Node(workflow, ".client")
	status := workflow.Object["status"].(map[string]any)
	recorded := status["nodes"].(map[string]any)
	count -= len(recorded)
	nodes, err := json.Marshal(recorded)
	Must(t, err)
	delete(status, "nodes")

	pod := func(i int, input string) string {
		return fmt.Sprintf(`,"pod-%06[1]d":{"id":"pod-%06[1]d","name":"%[2]s.t%06[1]d","type":"Pod","phase":"Succeeded","boundaryID":%[2]q,`+
			`"templateName":%[3]q,"startedAt":%[4]q,"finishedAt":%[5]q,"progress":"1/1","resourcesDuration":{"cpu":1,"memory":9},`+
			`"inputs":{"parameters":[{"name":"p","value":%[6]q}]}}`,
			i, client["boundaryID"], client["templateName"], client["startedAt"], client["finishedAt"], input)
	}
	input := strings.Repeat("x", max(0, (mebibytes<<20-len(nodes))/count-len(pod(0, ""))))
	nodes = bytes.TrimSuffix(nodes, []byte("}"))
	for i := range count {
		nodes = append(nodes, pod(i, input)...)
	}
	workflow.SetName(name)
	return workflow, append(nodes, '}')
}

// LargeCompressed is Large with the nodes compressed into the Workflow. Only zstd fits so many into etcd.
func LargeCompressed(t T, name string, count, mebibytes int) *unstructured.Unstructured {
	t.Helper()
	workflow, nodes := Large(t, name, count, mebibytes)
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1))
	Must(t, err)
	workflow.Object["status"].(map[string]any)["compressedNodes"] = base64.StdEncoding.EncodeToString(encoder.EncodeAll(nodes, nil))
	return workflow
}
