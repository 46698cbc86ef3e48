package nodestore

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"strings"

	"github.com/klauspost/compress/s2"

	"github.com/wfmend/wfmend/internal/argo"
)

var (
	// ErrNoDatabase is returned for an offloaded Workflow when there is no database to read it from.
	ErrNoDatabase = errors.New("its nodes are offloaded to Argo's database, to which wfmend has no connection")
	// ErrUnavailable marks a failure of the database, which is not the Workflow's fault and may pass.
	ErrUnavailable = errors.New("the database is unavailable")
	// ErrNoRow marks a version that the table lacks. That may pass too, as on a replica that lags.
	ErrNoRow = errors.New("no row")
	// ErrVersionTaken is returned by Insert for a row that exists already.
	ErrVersionTaken = errors.New("a row with this version exists")
)

// Offloads is Argo's table of offloaded nodes.
type Offloads interface {
	// Size is the length of what Read would return.
	Size(ctx context.Context, uid, version string) (int64, error)
	Read(ctx context.Context, uid, version string) ([]byte, error)
	// Insert succeeds only if the row is there afterwards, and too young for Argo to collect.
	Insert(ctx context.Context, uid, namespace, version, nodes string) error
}

const (
	// maxVersionTries bounds the search for a version that no row has.
	maxVersionTries = 64
	// packingBlockBytes keeps the buffers of the compressor small.
	packingBlockBytes = 64 << 10
)

type offloaded struct {
	workflow *argo.Workflow
	table    Offloads
	// packed is the row, compressed so that it takes little memory while the Workflow is judged.
	packed []byte
	size   int
}

func loadOffloaded(ctx context.Context, workflow *argo.Workflow, table Offloads, reservation *Reservation) (Nodes, error) {
	if table == nil {
		return nil, ErrNoDatabase
	}
	nodes, err := readRow(ctx, workflow, table, reservation)
	if err != nil {
		return nil, fmt.Errorf("reading its offloaded nodes: %w", err)
	}
	var packed bytes.Buffer
	writer := s2.NewWriter(&packed, s2.WriterConcurrency(1), s2.WriterBlockSize(packingBlockBytes))
	_, err = writer.Write(nodes)
	if err := errors.Join(err, writer.Close()); err != nil {
		return nil, err
	}
	loaded := offloaded{workflow, table, packed.Bytes(), len(nodes)}
	reservation.FreeGarbage()
	return loaded, nil
}

// readRow measures the row first, so that one which is too large costs no memory.
func readRow(ctx context.Context, workflow *argo.Workflow, table Offloads, reservation *Reservation) ([]byte, error) {
	uid, version := string(workflow.UID), workflow.Status.OffloadVersion
	size, err := table.Size(ctx, uid, version)
	if err != nil {
		return nil, err
	}
	if size > MaxBytes {
		return nil, fmt.Errorf("they exceed the limit of %d MiB", MaxBytes>>20)
	}
	if err := reservation.cover(ctx, size); err != nil {
		return nil, err
	}
	return table.Read(ctx, uid, version)
}

func (o offloaded) unpack() io.Reader {
	return s2.NewReader(bytes.NewReader(o.packed), s2.ReaderMaxBlockSize(packingBlockBytes))
}

func (o offloaded) JSON() []byte {
	nodes := make([]byte, o.size)
	_, _ = io.ReadFull(o.unpack(), nodes) // These are the bytes that loadOffloaded packed.
	return nodes
}

// Store inserts the row before the caller moves the pointer, so a crash in between leaves only an
// orphan that Argo collects. An existing row is never reused: Argo may be collecting it right now, or
// the hash may have collided. Trailing white space gives the same nodes another version.
func (o offloaded) Store(ctx context.Context, patch []byte) (Fields, error) {
	var nodes strings.Builder
	nodes.Grow(o.size + len(patch) + maxVersionTries)
	hash := fnv.New32()
	out := io.MultiWriter(&nodes, hash)
	if err := applyPatch(out, o.unpack(), patch); err != nil {
		return Fields{}, err
	}
	var err error
	for range maxVersionTries {
		version := versionOf(hash.Sum32())
		err = o.table.Insert(ctx, string(o.workflow.UID), o.workflow.Namespace, version, nodes.String())
		if err == nil {
			return Fields{OffloadVersion: version}, nil
		}
		if !errors.Is(err, ErrVersionTaken) {
			break
		}
		_, _ = io.WriteString(out, " ") // Neither a builder nor a hash fails.
	}
	return Fields{}, fmt.Errorf("offloading its nodes: %w", err)
}

// Version names a node map as Argo does: FNV-1, not 1a.
func Version(nodes []byte) string {
	hash := fnv.New32()
	_, _ = hash.Write(nodes) // A hash never fails.
	return versionOf(hash.Sum32())
}

func versionOf(sum uint32) string { return fmt.Sprintf("fnv:%d", sum) }
