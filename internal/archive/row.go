package archive

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/database"
	"github.com/wfmend/wfmend/internal/mend"
)

const byKey = " WHERE clustername = ? AND uid = ?"

// withoutNUL writes a NUL as Argo does in PostgreSQL, whose jsonb has none. It steps over escaped backslashes.
var withoutNUL = strings.NewReplacer(`\\`, `\\`, `\u0000`, "ARGO_POSTGRES_NULL_REPLACEMENT")

// Row is one archived Workflow as a mend.Source.
type Row struct {
	db  *database.DB
	uid string
	// read stands in for a resourceVersion, which a row does not have.
	read [sha256.Size]byte
}

func (a *Archive) row(uid string, raw []byte) *Row {
	return &Row{db: a.db, uid: uid, read: sha256.Sum256(raw)}
}

// UID is the row's key.
func (r *Row) UID() string { return r.uid }

// Reload implements mend.Source.
func (r *Row) Reload(ctx context.Context, _ *argo.Workflow) ([]byte, error) {
	ctx, cancel := database.WithTimeout(ctx)
	defer cancel()
	var raw []byte
	err := r.db.QueryRowContext(ctx, r.db.Bind("SELECT workflow FROM "+table.Name+byKey), r.db.Cluster, r.uid).Scan(&raw)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, mend.ErrGone
	}
	r.read = sha256.Sum256(raw)
	return raw, err
}

// Pods implements mend.Source. They went with the Workflow.
func (*Row) Pods(context.Context, *argo.Workflow, []*argo.Node) (existing, gone []*argo.Pod, err error) {
	return nil, nil, nil
}

// Patch implements mend.Source. It compares under a row lock, since the three servers have no common
// way to compare JSON.
func (r *Row) Patch(ctx context.Context, _ *argo.Workflow, patch []byte) (string, error) {
	ctx, cancel := database.WithTimeout(ctx)
	defer cancel()
	tx, err := r.db.BeginTx(ctx, nil)
	if err != nil {
		return "", err
	}
	defer tx.Rollback() //nolint:errcheck // It does nothing after a commit.
	var raw []byte
	err = tx.QueryRowContext(ctx, r.db.Bind("SELECT workflow FROM "+table.Name+byKey+" FOR UPDATE"), r.db.Cluster, r.uid).Scan(&raw)
	// Argo archives again by deleting the row and inserting another.
	if errors.Is(err, sql.ErrNoRows) || err == nil && sha256.Sum256(raw) != r.read {
		return "", mend.ErrConflict
	}
	if err != nil {
		return "", err
	}
	if r.db.Postgres() {
		patch = []byte(withoutNUL.Replace(string(patch)))
	}
	if raw, err = jsonpatch.MergePatch(raw, patch); err != nil {
		return "", err
	}
	if _, err := tx.ExecContext(ctx, r.db.Bind("UPDATE "+table.Name+" SET workflow = ?"+byKey), string(raw), r.db.Cluster, r.uid); err != nil {
		return "", err
	}
	return "", tx.Commit()
}
