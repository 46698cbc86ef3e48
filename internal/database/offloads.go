package database

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/wfmend/wfmend/internal/nodestore"
)

// Offloads is Argo's table of offloaded nodes. It needs the rights SELECT and INSERT.
type Offloads struct {
	db      *DB
	table   Table
	checked atomic.Bool
}

// Offloads returns the table with this name, which is Argo's persistence.*.tableName.
func (db *DB) Offloads(name string) (*Offloads, error) {
	columns := []string{"clustername", "uid", "version", "namespace", "nodes", "updatedat"}
	return &Offloads{db: db, table: Table{Name: name, Columns: columns, JSONColumn: "nodes"}}, checkIdentifier(name)
}

// Check reports whether the table answers and has a known schema.
func (o *Offloads) Check(ctx context.Context) error {
	err := o.db.Check(ctx, o.table)
	o.checked.Store(err == nil)
	return unavailable(err)
}

// Read implements nodestore.Offloads.
func (o *Offloads) Read(ctx context.Context, uid, version string) ([]byte, error) {
	if !o.checked.Load() {
		if err := o.Check(ctx); err != nil {
			return nil, err
		}
	}
	ctx, cancel := WithTimeout(ctx)
	defer cancel()
	var nodes []byte
	query := o.db.Bind("SELECT nodes FROM " + o.table.Name + " WHERE clustername = ? AND uid = ? AND version = ?")
	err := o.db.QueryRowContext(ctx, query, o.db.Cluster, uid, version).Scan(&nodes)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, fmt.Errorf("%s has no row for version %q in the cluster %q", o.table.Name, version, o.db.Cluster)
	}
	if len(nodes) > nodestore.MaxBytes {
		return nil, fmt.Errorf("they exceed the limit of %d MiB", nodestore.MaxBytes>>20)
	}
	return nodes, unavailable(err)
}

// Insert implements nodestore.Offloads.
func (o *Offloads) Insert(ctx context.Context, uid, namespace, version string, nodes []byte) error {
	ctx, cancel := WithTimeout(ctx)
	defer cancel()
	statement := o.db.Bind("INSERT INTO " + o.table.Name + " (clustername, uid, version, namespace, nodes) VALUES (?, ?, ?, ?, ?)")
	_, err := o.db.ExecContext(ctx, statement, o.db.Cluster, uid, version, namespace, string(nodes))
	if duplicateKey(err) {
		return nodestore.ErrVersionTaken
	}
	return unavailable(err)
}

func unavailable(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", nodestore.ErrUnavailable, err)
}
