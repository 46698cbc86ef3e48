package database

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/wfmend/wfmend/internal/nodestore"
)

const largeStatementBytes = 4 << 20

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
func (o *Offloads) Check(ctx context.Context) error { return unavailable(o.check(ctx)) }

func (o *Offloads) check(ctx context.Context) error {
	err := o.db.Check(ctx, o.table)
	o.checked.Store(err == nil)
	return err
}

// Size implements nodestore.Offloads.
func (o *Offloads) Size(ctx context.Context, uid, version string) (size int64, err error) {
	length := "LENGTH(nodes)"
	if o.db.postgres {
		length = "octet_length(nodes::text)"
	}
	err = o.withConnection(ctx, func(ctx context.Context, conn *sql.Conn) (int, error) {
		return 0, o.row(ctx, conn, length, uid, version).Scan(&size)
	})
	return size, o.readError(version, err)
}

// Read implements nodestore.Offloads.
func (o *Offloads) Read(ctx context.Context, uid, version string) (nodes []byte, err error) {
	err = o.withConnection(ctx, func(ctx context.Context, conn *sql.Conn) (int, error) {
		err := o.row(ctx, conn, "nodes", uid, version).Scan(&nodes)
		return len(nodes), err
	})
	return nodes, o.readError(version, err)
}

func (o *Offloads) row(ctx context.Context, conn *sql.Conn, expression, uid, version string) *sql.Row {
	query := o.db.Bind("SELECT " + expression + " FROM " + o.table.Name + " WHERE clustername = ? AND uid = ? AND version = ?")
	return conn.QueryRowContext(ctx, query, o.db.Cluster, uid, version)
}

func (o *Offloads) readError(version string, err error) error {
	if errors.Is(err, sql.ErrNoRows) {
		return fmt.Errorf("%s has %w for version %q in the cluster %q", o.table.Name, nodestore.ErrNoRow, version, o.db.Cluster)
	}
	return unavailable(err)
}

// Insert implements nodestore.Offloads.
func (o *Offloads) Insert(ctx context.Context, uid, namespace, version, nodes string) error {
	statement := o.db.Bind("INSERT INTO " + o.table.Name + " (clustername, uid, version, namespace, nodes) VALUES (?, ?, ?, ?, ?)")
	err := o.withConnection(ctx, func(ctx context.Context, conn *sql.Conn) (int, error) {
		_, err := conn.ExecContext(ctx, statement, o.db.Cluster, uid, version, namespace, nodes)
		return len(nodes), err
	})
	if duplicateKey(err) {
		return nodestore.ErrVersionTaken
	}
	return unavailable(err)
}

// withConnection runs one statement, which says how many bytes it moved. After a large one it closes the
// connection, because an idle connection keeps the buffers of its last statement.
func (o *Offloads) withConnection(ctx context.Context, run func(context.Context, *sql.Conn) (bytes int, err error)) error {
	if !o.checked.Load() {
		if err := o.check(ctx); err != nil {
			return err
		}
	}
	ctx, cancel := WithTimeout(ctx)
	defer cancel()
	conn, err := o.db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close() //nolint:errcheck // It only returns the connection to the pool.
	bytes, err := run(ctx, conn)
	if bytes > largeStatementBytes {
		_ = conn.Raw(func(any) error { return driver.ErrBadConn }) // This is how the pool is told to close one.
	}
	return err
}

func unavailable(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", nodestore.ErrUnavailable, err)
}
