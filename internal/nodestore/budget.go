package nodestore

import (
	"context"
	"runtime/debug"

	"golang.org/x/sync/semaphore"
)

const (
	// largeBytes is the size from which only one node map is decoded at a time.
	largeBytes = 16 << 20
	// budgetBytes leaves room for small node maps beside a large one.
	budgetBytes = largeBytes + 4<<20
)

// Budget bounds the bytes of compressed and offloaded nodes that one process decodes at once.
type Budget struct {
	bytes   *semaphore.Weighted
	onLarge OnLarge
}

// OnLarge is called before a large node map is decoded, and what it returns afterwards. No two such calls overlap.
type OnLarge func() (done func())

// NewBudget returns the budget for a process. onLarge may be nil.
func NewBudget(onLarge OnLarge) *Budget { return &Budget{semaphore.NewWeighted(budgetBytes), onLarge} }

// Reservation is one caller's part of a Budget. It starts empty, and a nil one sets no bound.
type Reservation struct {
	budget *Budget
	held   int64
	// largeDone is set while a call of OnLarge is open.
	largeDone func()
}

// Reservation returns an empty reservation, which the caller must Release.
func (b *Budget) Reservation() *Reservation { return &Reservation{budget: b} }

// cover gives up what the reservation held, and waits until it holds a node map of this size.
func (r *Reservation) cover(ctx context.Context, size int64) error {
	if r == nil {
		return nil
	}
	r.Release()
	weight := min(size, largeBytes)
	if err := r.budget.bytes.Acquire(ctx, weight); err != nil {
		return err
	}
	r.held = weight
	if r.held == largeBytes && r.budget.onLarge != nil {
		r.largeDone = r.budget.onLarge()
	}
	return nil
}

// FreeGarbage returns the garbage of a large node map to the system, before more is allocated on top of it.
func (r *Reservation) FreeGarbage() {
	if r != nil && r.held == largeBytes {
		debug.FreeOSMemory()
	}
}

// Release returns the bytes to the budget. The caller must be done with the nodes.
func (r *Reservation) Release() {
	r.FreeGarbage()
	if r.largeDone != nil {
		r.largeDone()
		r.largeDone = nil
	}
	r.budget.bytes.Release(r.held)
	r.held = 0
}
