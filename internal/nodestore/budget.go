package nodestore

import (
	"context"
	"runtime"
	"runtime/debug"

	"golang.org/x/sync/semaphore"
)

const (
	// largeBytes is the size from which only one node map is decoded at a time.
	largeBytes = 16 << 20
	// budgetBytes leaves room for small node maps beside a large one.
	budgetBytes = largeBytes + 4<<20
	// tightGCPercent keeps the garbage of a large node map to a tenth of the heap.
	tightGCPercent = 10
	// largeAllowance is about what a node map at the limits needs once it is decoded.
	largeAllowance = 290 << 20
)

// Budget bounds the bytes of compressed and offloaded nodes that one process decodes at once.
type Budget struct{ bytes *semaphore.Weighted }

// NewBudget returns the budget for a process.
func NewBudget() *Budget { return &Budget{semaphore.NewWeighted(budgetBytes)} }

// Reservation is one caller's part of a Budget. It starts empty, and a nil one sets no bound.
type Reservation struct {
	budget *Budget
	held   int64
	// relaxGC restores the collector's settings after a large node map.
	relaxGC func()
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
	if r.held == largeBytes {
		r.relaxGC = tightenGC()
	}
	return nil
}

// tightenGC keeps the process close to the memory that it really needs. By default Go lets the heap double,
// and is slow to return free pages, which a pod's memory limit does not allow for a large node map.
func tightenGC() (relax func()) {
	debug.FreeOSMemory()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	inUse := int64(stats.Sys - stats.HeapReleased) //nolint:gosec // No process has 2^63 bytes.
	percent, limit := debug.SetGCPercent(tightGCPercent), debug.SetMemoryLimit(-1)
	debug.SetMemoryLimit(min(limit, inUse+largeAllowance))
	return func() {
		debug.SetGCPercent(percent)
		debug.SetMemoryLimit(limit)
	}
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
	if r.held == largeBytes {
		r.relaxGC()
	}
	r.budget.bytes.Release(r.held)
	r.held = 0
}
