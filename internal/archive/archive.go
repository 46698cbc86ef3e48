// Package archive is Argo's archive, as a second source and sink of whole Workflows.
package archive

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/wfmend/wfmend/internal/database"
)

// A page ends at whichever comes first, so that memory stays flat with large Workflows too.
const (
	pageRows  = 200
	pageBytes = 8 << 20
	// firstPageRows is few, since nothing is known of their size yet.
	firstPageRows = 10
)

var table = database.Table{
	Name:       "argo_archived_workflows",
	Columns:    []string{"clustername", "uid", "instanceid", "namespace", "name", "phase", "startedat", "finishedat", "workflow"},
	JSONColumn: "workflow",
}

// Archive is one cluster's archived Workflows. It needs SELECT, and UPDATE on the column `workflow`.
type Archive struct{ db *database.DB }

// Open refuses a schema that it does not know.
func Open(ctx context.Context, db *database.DB) (*Archive, error) {
	return &Archive{db}, db.Check(ctx, table)
}

// Filter selects rows. Each field that is set narrows it.
type Filter struct {
	Namespaces, Names             []string
	InstanceID                    string
	FinishedAfter, FinishedBefore time.Time
}

func (f Filter) where() (conditions string, args []any) {
	for _, list := range []struct {
		column string
		values []string
	}{{"namespace", f.Namespaces}, {"name", f.Names}} {
		if len(list.values) > 0 {
			conditions += " AND " + list.column + " IN (?" + strings.Repeat(", ?", len(list.values)-1) + ")"
		}
		for _, value := range list.values {
			args = append(args, value)
		}
	}
	if f.InstanceID != "" {
		conditions, args = conditions+" AND instanceid = ?", append(args, f.InstanceID)
	}
	if !f.FinishedAfter.IsZero() {
		conditions, args = conditions+" AND finishedat >= ?", append(args, f.FinishedAfter.UTC())
	}
	if !f.FinishedBefore.IsZero() {
		conditions, args = conditions+" AND finishedat < ?", append(args, f.FinishedBefore.UTC())
	}
	return conditions, args
}

// Each visits the selected rows in the order of their key. No query is open during a visit.
func (a *Archive) Each(ctx context.Context, filter Filter, visit func(row *Row, raw []byte) error) error {
	for after, limit := "", firstPageRows; ; {
		page, err := a.page(ctx, filter, after, limit)
		if err != nil {
			return fmt.Errorf("reading the archive: %w", err)
		}
		if len(page) == 0 {
			return nil
		}
		size := 1
		for _, stored := range page {
			if err := visit(a.row(stored.uid, stored.workflow), stored.workflow); err != nil {
				return err
			}
			after, size = stored.uid, size+len(stored.workflow)
		}
		// The server sends all that was asked for, so rows beyond a full page would travel twice.
		limit = min(pageRows, 1+len(page)*pageBytes/size)
	}
}

type storedRow struct {
	uid      string
	workflow []byte
}

// pageTimeout is long, since a narrow filter may have to pass over most of the table.
const pageTimeout = 5 * time.Minute

func (a *Archive) page(ctx context.Context, filter Filter, after string, limit int) (page []storedRow, err error) {
	ctx, cancel := context.WithTimeout(ctx, pageTimeout)
	defer cancel()
	conditions, args := filter.where()
	query := "SELECT uid, workflow FROM " + a.db.InKeyOrder(table) +
		" WHERE clustername = ? AND uid > ?" + conditions + " ORDER BY uid LIMIT ?"
	rows, err := a.db.QueryContext(ctx, a.db.Bind(query), append(append([]any{a.db.Cluster, after}, args...), limit)...)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, rows.Close()) }()
	for size := 0; size < pageBytes && rows.Next(); {
		var stored storedRow
		if err := rows.Scan(&stored.uid, &stored.workflow); err != nil {
			return nil, err
		}
		page, size = append(page, stored), size+len(stored.workflow)
	}
	return page, rows.Err()
}
