package controllers

import "bytes"

// storage is where a Workflow keeps its nodes.
type storage uint8

const (
	storedInline storage = iota
	storedCompressed
	storedOffloaded
)

// newLanes limits how many workers may be busy with costly Workflows: inflating takes memory, and a
// slow database must delay only the Workflows that need it.
func newLanes() map[storage]chan struct{} {
	return map[storage]chan struct{}{
		storedCompressed: make(chan struct{}, 1),
		storedOffloaded:  make(chan struct{}, 3),
	}
}

// storageOf need not decode: a wrong guess only picks a slower lane.
func storageOf(raw []byte) storage {
	switch {
	case bytes.Contains(raw, []byte(`offloadNodeStatusVersion":`)):
		return storedOffloaded
	case bytes.Contains(raw, []byte(`compressedNodes":`)):
		return storedCompressed
	}
	return storedInline
}

// enterLane never waits, since that would take a worker from the other Workflows.
func (o *operator) enterLane(stored storage) (leave func(), ok bool) {
	lane := o.lanes[stored]
	if lane == nil {
		return func() {}, true
	}
	select {
	case lane <- struct{}{}:
		return func() { <-lane }, true
	default:
		return nil, false
	}
}
