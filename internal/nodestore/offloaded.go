package nodestore

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/wfmend/wfmend/internal/argo"
)

var (
	// ErrNoDatabase is returned for an offloaded Workflow when there is no database to read it from.
	ErrNoDatabase = errors.New("its nodes are offloaded to Argo's database, to which wfmend has no connection")
	// ErrUnavailable marks a failure of the database, which is not the Workflow's fault and may pass.
	ErrUnavailable = errors.New("the database is unavailable")
)

// Offloads is Argo's table of offloaded nodes.
type Offloads interface {
	Read(ctx context.Context, uid, version string) ([]byte, error)
	// Insert succeeds only if the row is there afterwards, and too young for Argo to collect.
	Insert(ctx context.Context, uid, namespace, version string, nodes []byte) error
}

// ErrVersionTaken is returned by Insert for a row that exists already.
var ErrVersionTaken = errors.New("a row with this version exists")

// maxVersionTries bounds the search for a version that no row has.
const maxVersionTries = 64

type offloaded struct {
	workflow *argo.Workflow
	table    Offloads
	nodes    []byte
}

func loadOffloaded(ctx context.Context, workflow *argo.Workflow, table Offloads) (Nodes, error) {
	if table == nil {
		return nil, ErrNoDatabase
	}
	nodes, err := table.Read(ctx, string(workflow.UID), workflow.Status.OffloadVersion)
	if err != nil {
		return nil, fmt.Errorf("reading its offloaded nodes: %w", err)
	}
	return offloaded{workflow, table, nodes}, nil
}

func (o offloaded) JSON() []byte { return o.nodes }

// Store inserts the row before the caller moves the pointer, so a crash in between leaves only an
// orphan that Argo collects. An existing row is never reused: Argo may be collecting it right now, or
// the hash may have collided. Trailing white space gives the same nodes another version.
func (o offloaded) Store(ctx context.Context, patch []byte) (Fields, error) {
	nodes, err := jsonpatch.MergePatch(o.nodes, patch)
	if err != nil {
		return Fields{}, err
	}
	for range maxVersionTries {
		version := Version(nodes)
		err = o.table.Insert(ctx, string(o.workflow.UID), o.workflow.Namespace, version, nodes)
		if err == nil {
			return Fields{OffloadVersion: version}, nil
		}
		if !errors.Is(err, ErrVersionTaken) {
			break
		}
		nodes = append(nodes, ' ')
	}
	return Fields{}, fmt.Errorf("offloading its nodes: %w", err)
}

// Version names a node map as Argo does: FNV-1, not 1a.
func Version(nodes []byte) string {
	hash := fnv.New32()
	_, _ = hash.Write(nodes) // A hash never fails.
	return fmt.Sprintf("fnv:%d", hash.Sum32())
}
