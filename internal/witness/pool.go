package witness

import (
	"container/heap"
	"time"
)

// pool is room that namespaces share. When it is full, the namespace that uses the most gives something up.
type pool struct {
	limit, used int
	byNamespace map[string]*items
}

// item is something that takes room in a pool.
type item struct {
	namespace string
	size      int
	// Those that are not valuable are dropped first, and then the oldest.
	valuable bool
	since    time.Time
	// drop forgets it, and must remove it from the pool.
	drop func()

	pool  *pool
	index int
}

func newPool(limit int) *pool { return &pool{limit: limit, byNamespace: map[string]*items{}} }

// add may drop any item, also the new one.
func (p *pool) add(added *item) {
	if p.byNamespace[added.namespace] == nil {
		p.byNamespace[added.namespace] = &items{}
	}
	added.pool = p
	heap.Push(p.byNamespace[added.namespace], added)
	p.used += added.size
	for p.used > p.limit {
		largest := p.byNamespace[added.namespace]
		for _, other := range p.byNamespace {
			if largest == nil || other.size > largest.size {
				largest = other
			}
		}
		largest.heap[0].drop()
	}
}

// remove does nothing for nil.
func (it *item) remove() {
	if it == nil {
		return
	}
	own := it.pool.byNamespace[it.namespace]
	heap.Remove(own, it.index)
	it.pool.used -= it.size
	if own.Len() == 0 {
		delete(it.pool.byNamespace, it.namespace)
	}
}

// items are those of one namespace, as a heap.Interface with the next to be dropped on top.
type items struct {
	heap []*item
	size int
}

func (s *items) Len() int { return len(s.heap) }

func (s *items) Less(i, j int) bool {
	a, b := s.heap[i], s.heap[j]
	if a.valuable != b.valuable {
		return b.valuable
	}
	return a.since.Before(b.since)
}

func (s *items) Swap(i, j int) {
	s.heap[i], s.heap[j] = s.heap[j], s.heap[i]
	s.heap[i].index, s.heap[j].index = i, j
}

func (s *items) Push(value any) {
	pushed := value.(*item)
	pushed.index = len(s.heap)
	s.heap = append(s.heap, pushed)
	s.size += pushed.size
}

func (s *items) Pop() any {
	last := len(s.heap) - 1
	popped := s.heap[last]
	s.heap[last] = nil
	s.heap = s.heap[:last]
	s.size -= popped.size
	return popped
}
