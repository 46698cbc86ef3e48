package database

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// Table describes one of Argo's tables.
type Table struct {
	Name    string
	Columns []string
	// JSONColumn is the one among them that holds the document.
	JSONColumn string
}

// creationColumn came with Argo 3.7, and only to offload tables that were created by it.
const creationColumn = "creationtimestamp"

// MariaDB's JSON is text by another name.
var jsonTypes = []string{"JSON", "JSONB", "LONGTEXT", "TEXT"}

// Check refuses a table whose columns are not those of Argo 3.5 to 4.1. A column that we do not know
// might change what the others mean.
func (db *DB) Check(ctx context.Context, table Table) error {
	ctx, cancel := WithTimeout(ctx)
	defer cancel()
	rows, err := db.QueryContext(ctx, "SELECT * FROM "+table.Name+" WHERE 1 = 0")
	if err != nil {
		return fmt.Errorf("reading the table %s: %w", table.Name, err)
	}
	defer rows.Close() //nolint:errcheck // Nothing was read.
	columns, err := rows.ColumnTypes()
	if err != nil {
		return err
	}
	refuse := func(format string, args ...any) error {
		return fmt.Errorf("the table %s does not have the schema of Argo 3.5 to 4.1: "+format, append([]any{table.Name}, args...)...)
	}
	lacking := slices.Clone(table.Columns)
	for _, column := range columns {
		name := strings.ToLower(column.Name())
		if name != creationColumn && !slices.Contains(table.Columns, name) {
			return refuse("it has the unknown column %q", name)
		}
		if name == table.JSONColumn && !slices.Contains(jsonTypes, column.DatabaseTypeName()) {
			return refuse("its column %q is of type %s", name, column.DatabaseTypeName())
		}
		lacking = slices.DeleteFunc(lacking, func(wanted string) bool { return wanted == name })
	}
	if len(lacking) > 0 {
		return refuse("it lacks the column %q", lacking[0])
	}
	return rows.Err()
}
