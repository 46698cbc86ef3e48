package controllers

import (
	"context"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	logf "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/wfmend/wfmend/internal/fairqueue"
	"github.com/wfmend/wfmend/internal/nodestore"
)

const databaseProbeTime = 10 * time.Second

// Offloads is Argo's table of offloaded nodes, with a way to check on it.
type Offloads interface {
	nodestore.Offloads
	Check(ctx context.Context) error
}

// databaseProbe shows an outage or a foreign schema before a Workflow needs the database.
type databaseProbe struct {
	// table is nil without a database.
	table Offloads
	// last is the result of the latest check, or nil before the first.
	last atomic.Pointer[error]
	// waiting has the Workflows that met an outage.
	waiting *fairqueue.Waitlist
}

// Start implements manager.Runnable.
func (p *databaseProbe) Start(ctx context.Context) error {
	if p.table != nil {
		wait.UntilWithContext(ctx, p.check, databaseProbeTime)
	}
	return nil
}

func (p *databaseProbe) check(ctx context.Context) {
	err := p.table.Check(ctx)
	if err != nil && !p.down() && ctx.Err() == nil {
		logf.Log.Error(err, "Offloaded Workflows must wait for the database")
	}
	p.last.Store(&err)
	if err == nil {
		p.waiting.Requeue(0, p.waiting.Namespaces()...)
	}
}

func (p *databaseProbe) status() (up, checked bool) {
	last := p.last.Load()
	return last != nil && *last == nil, last != nil
}

func (p *databaseProbe) down() bool {
	up, checked := p.status()
	return checked && !up
}

// offloads returns the table, or during an outage one that fails at once, so that no worker waits for it.
func (p *databaseProbe) offloads() nodestore.Offloads {
	switch last := p.last.Load(); {
	case p.table == nil:
		return nil
	case last != nil && *last != nil:
		return unavailable{p.table, *last}
	}
	return p.table
}

type unavailable struct {
	nodestore.Offloads
	err error
}

// Size is the first call for any row.
func (u unavailable) Size(context.Context, string, string) (int64, error) { return 0, u.err }
