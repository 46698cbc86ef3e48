package main

import (
	"runtime"
	"runtime/debug"
)

const (
	// tightGCPercent keeps the garbage of a large node map to a tenth of the heap.
	tightGCPercent = 10
	// largeAllowance is about what a node map at the limits needs once it is decoded.
	largeAllowance = 290 << 20
)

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
