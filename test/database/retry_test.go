//go:build database

package database_test

import (
	"testing"

	"github.com/wfmend/wfmend/test/harness"
)

func TestOffloadedNodesAreRetried(t *testing.T) {
	onEach(t, func(t *testing.T, r *rig) {
		n, name := cluster.Namespace(t, ""), recorded.GetName()
		r.offload(n, name)
		r.expect("", 1, "see --database-url-file", "retry", "-y", "-n", n.Name, name, "--from", "db")
		r.expect(r.url(operatorUser), 0, "Retried "+name, "retry", "-y", "-n", n.Name, name, "--from", "db")
		retried := r.hydrate(n, name)
		nodes, _ := status(retried)["nodes"].(map[string]any)
		equal(t, "the nodes that are left", len(nodes), 1)
		equal(t, "the root", harness.Node(retried, "")["phase"], "Running")
	}, newSchema)
}
