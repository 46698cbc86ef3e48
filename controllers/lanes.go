package controllers

import "bytes"

// storage is where a Workflow keeps its nodes.
type storage uint8

const (
	storedInline storage = iota
	storedCompressed
	storedOffloaded
)

// lane keeps a backlog from standing in the way of fresh completions.
type lane struct {
	stored  storage
	backlog bool
}

// newLanes limits how many workers may be busy with costly Workflows: inflating takes memory, and a
// slow database must delay only the Workflows that need it.
func newLanes() map[lane]chan struct{} {
	return map[lane]chan struct{}{
		{storedCompressed, false}: make(chan struct{}, 1),
		{storedCompressed, true}:  make(chan struct{}, 1),
		{storedOffloaded, false}:  make(chan struct{}, 2),
		{storedOffloaded, true}:   make(chan struct{}, 2),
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
func (o *operator) enterLane(wanted lane) (leave func(), ok bool) {
	slots := o.lanes[wanted]
	if slots == nil {
		return func() {}, true
	}
	select {
	case slots <- struct{}{}:
		return func() { <-slots }, true
	default:
		return nil, false
	}
}
