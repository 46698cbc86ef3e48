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

// Size implements nodestore.Offloads.
func (o *Offloads) Size(ctx context.Context, uid, version string) (size int64, err error) {
	length := "LENGTH(nodes)"
	if o.db.postgres {
		length = "octet_length(nodes::text)"
	}
	err = o.selectFromRow(ctx, length, uid, version, &size)
	return size, err
}

// Read implements nodestore.Offloads.
func (o *Offloads) Read(ctx context.Context, uid, version string) (nodes []byte, err error) {
	err = o.selectFromRow(ctx, "nodes", uid, version, &nodes)
	return nodes, err
}

func (o *Offloads) selectFromRow(ctx context.Context, expression, uid, version string, value any) error {
	if !o.checked.Load() {
		if err := o.Check(ctx); err != nil {
			return err
		}
	}
	ctx, cancel := WithTimeout(ctx)
	defer cancel()
	query := o.db.Bind("SELECT " + expression + " FROM " + o.table.Name + " WHERE clustername = ? AND uid = ? AND version = ?")
	err := o.db.QueryRowContext(ctx, query, o.db.Cluster, uid, version).Scan(value)
	if errors.Is(err, sql.ErrNoRows) {
		return fmt.Errorf("%s has %w for version %q in the cluster %q", o.table.Name, nodestore.ErrNoRow, version, o.db.Cluster)
	}
	return unavailable(err)
}

// Insert implements nodestore.Offloads.
func (o *Offloads) Insert(ctx context.Context, uid, namespace, version, nodes string) error {
	ctx, cancel := WithTimeout(ctx)
	defer cancel()
	statement := o.db.Bind("INSERT INTO " + o.table.Name + " (clustername, uid, version, namespace, nodes) VALUES (?, ?, ?, ?, ?)")
	_, err := o.db.ExecContext(ctx, statement, o.db.Cluster, uid, version, namespace, nodes)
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
