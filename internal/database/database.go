// Package database connects to Argo's PostgreSQL, MySQL or MariaDB. It never creates or migrates a table.
package database

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5/pgconn"
)

const (
	maxConnections = 4
	// Timeout bounds each statement, with its connecting.
	Timeout = 10 * time.Second
)

// DB is Argo's database, as one cluster sees it.
type DB struct {
	*sql.DB
	// Cluster is Argo's persistence.clusterName.
	Cluster  string
	postgres bool
}

// Open does not connect yet, so a database that is down does not stop its caller from starting.
func Open(url, cluster string) (*DB, error) {
	connector, postgres, err := newConnector(url)
	if err != nil {
		return nil, err
	}
	pool := sql.OpenDB(connector)
	pool.SetMaxOpenConns(maxConnections)
	pool.SetConnMaxIdleTime(time.Minute)
	return &DB{DB: pool, Cluster: cluster, postgres: postgres}, nil
}

// Postgres reports whether the server is PostgreSQL.
func (db *DB) Postgres() bool { return db.postgres }

// Bind rewrites a statement's ? into the server's own placeholders.
func (db *DB) Bind(statement string) string {
	if !db.postgres {
		return statement
	}
	parts := strings.Split(statement, "?")
	for i := 1; i < len(parts); i++ {
		parts[i] = "$" + strconv.Itoa(i) + parts[i]
	}
	return strings.Join(parts, "")
}

// InKeyOrder names a table for a query that sorts by its primary key. Through another index MySQL would
// sort the documents themselves, for each page anew, and run out of sort memory on large ones.
func (db *DB) InKeyOrder(table Table) string {
	if db.postgres {
		return table.Name
	}
	return table.Name + " FORCE INDEX (PRIMARY)"
}

var identifier = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]{0,62}(\.[A-Za-z_][A-Za-z0-9_]{0,62})?$`)

// checkIdentifier admits only names that need no quotes. Argo does not quote them either, so the
// server folds their case in the same way.
func checkIdentifier(table string) error {
	if !identifier.MatchString(table) {
		return fmt.Errorf("the table name %q must be letters, digits and underscores, with an optional schema", table)
	}
	return nil
}

func duplicateKey(err error) bool {
	var postgresErr *pgconn.PgError
	var mysqlErr *mysql.MySQLError
	return errors.As(err, &postgresErr) && postgresErr.Code == "23505" || errors.As(err, &mysqlErr) && mysqlErr.Number == 1062
}

// WithTimeout bounds one statement.
func WithTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, Timeout)
}
