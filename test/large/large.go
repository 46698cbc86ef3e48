// Package large makes Workflows with many wrong nodes, for tests of the limits on size.
package large

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"maps"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	mt "github.com/wfmend/wfmend/internal/mend/mendtest"
)

// StoppedDaemons returns a recorded Workflow whose one stopped daemon has become this many, each with
// times and resources of its own.
func StoppedDaemons(count int) *unstructured.Unstructured {
	c := mt.Load("daemon-sigterm")
	root, daemon := c.Node(""), c.Node(".db")
	dag := mt.At(mt.At(c.Workflow, "spec")["templates"].([]any)[0].(mt.Object), "dag")
	start := mt.Must(time.Parse(time.RFC3339, daemon["startedAt"].(string)))
	for i := 1; i < count; i++ {
		task, node := fmt.Sprint("db", i), maps.Clone(daemon)
		name := c.Name() + "." + task
		hash := fnv.New32a()
		_, _ = hash.Write([]byte(name)) // A hash never fails.
		noise := hash.Sum32()
		id := fmt.Sprint(c.Name(), "-", noise)
		node["id"], node["name"], node["displayName"] = id, name, task
		node["podIP"] = fmt.Sprintf("10.89.%d.%d", i/256, i%256)
		node["startedAt"] = start.Add(time.Duration(noise%3) * time.Second).Format(time.RFC3339)
		node["finishedAt"] = start.Add(time.Duration(3+noise%13) * time.Second).Format(time.RFC3339)
		node["resourcesDuration"] = mt.Object{"cpu": noise % 97, "memory": noise % 1999}
		delete(node, "children")
		c.Nodes()[id] = node
		root["children"] = append(root["children"].([]any), id)
		dag["tasks"] = append(dag["tasks"].([]any), mt.Object{"name": task, "template": "db"})
	}
	return &unstructured.Unstructured{Object: mt.Decode(mt.JSON(c.Workflow))}
}

// Compress stores the nodes as Argo does in a Workflow of more than 1 MiB.
func Compress(workflow *unstructured.Unstructured) *unstructured.Unstructured {
	status := mt.At(workflow.Object, "status")
	var blob bytes.Buffer
	writer := gzip.NewWriter(&blob)
	mt.Must(0, json.NewEncoder(writer).Encode(status["nodes"]))
	mt.Must(0, writer.Close())
	status["compressedNodes"] = base64.StdEncoding.EncodeToString(blob.Bytes())
	delete(status, "nodes")
	return workflow
}

// PadTo fills the spec until the Workflow has this size as JSON.
func PadTo(workflow *unstructured.Unstructured, size int) *unstructured.Unstructured {
	parameter := mt.Object{"name": "padding", "value": ""}
	mt.At(workflow.Object, "spec", "arguments")["parameters"] = []any{parameter}
	parameter["value"] = string(bytes.Repeat([]byte("x"), size-len(mt.JSON(workflow.Object))))
	return workflow
}
