package database

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/wfmend/wfmend/internal/nodestore"
)

// ProbePeriod is the time between two checks.
const ProbePeriod = 10 * time.Second

// CheckedOffloads is Argo's table of offloaded nodes, with a way to check on it.
type CheckedOffloads interface {
	nodestore.Offloads
	Check(ctx context.Context) error
}

// Probe shows an outage or a foreign schema before a Workflow needs the database.
type Probe struct {
	// Table is nil without a database.
	Table CheckedOffloads
	Log   logr.Logger
	// OnUp is called after each check that passes.
	OnUp func()

	// last is the result of the latest check, or nil before the first.
	last atomic.Pointer[error]
}

// Start checks the table until the context ends.
func (p *Probe) Start(ctx context.Context) error {
	if p.Table != nil {
		wait.UntilWithContext(ctx, p.check, ProbePeriod)
	}
	return nil
}

func (p *Probe) check(ctx context.Context) {
	err := p.Table.Check(ctx)
	if err != nil && !p.Down() && ctx.Err() == nil {
		p.Log.Error(err, "Offloaded Workflows must wait for the database")
	}
	p.last.Store(&err)
	if err == nil {
		p.OnUp()
	}
}

// Status reports whether the last check passed, and whether there has been one.
func (p *Probe) Status() (up, checked bool) {
	last := p.last.Load()
	return last != nil && *last == nil, last != nil
}

// Down reports that the last check failed.
func (p *Probe) Down() bool {
	up, checked := p.Status()
	return checked && !up
}

// Offloads returns the table, or during an outage one that fails at once, so that no worker waits for it.
func (p *Probe) Offloads() nodestore.Offloads {
	switch last := p.last.Load(); {
	case p.Table == nil:
		return nil
	case last != nil && *last != nil:
		return failingOffloads{p.Table, *last}
	}
	return p.Table
}

type failingOffloads struct {
	nodestore.Offloads
	err error
}

// Size is the first call for any row.
func (f failingOffloads) Size(context.Context, string, string) (int64, error) { return 0, f.err }
