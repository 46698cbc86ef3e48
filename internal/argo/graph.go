package argo

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// MaxNodes is the most that one Workflow may have.
const MaxNodes = 200_000

// Graph is a Workflow's nodes with both of their relations: what runs next (Argo's `children`), and
// what lies inside what (which Argo records only in the names).
type Graph struct {
	ByID map[string]*Node
	// Nodes has each node before those inside it, in an order that does not depend on the JSON's.
	Nodes []*Node
	// Flow has each node before those that run after it.
	Flow []*Node

	byName map[string]*Node
}

// Place is where a node stands in its Graph.
type Place struct {
	// Index is the node's place in Graph.Nodes; the nodes inside it follow, up to but not including End.
	Index, End int

	Parent   *Node
	Members  []*Node
	Boundary *Node
	Role     Role
	// Step is the name of the step, task or container that the node stands for in its Parent.
	Step string
	// Number is that of a step group, a loop item or an attempt.
	Number int

	Next, Previous []*Node
	// Dangling reports a child that does not exist, which Argo leaves after failFast.
	Dangling bool
}

// NewGraph decodes a node map. It marks odd nodes, and refuses a map whose nodes form a cycle.
func NewGraph(raw []byte) (*Graph, error) {
	byID, err := decodeNodes(raw, trusting)
	if wrongType(err) {
		byID, err = decodeNodes(raw, requoting)
	}
	if err != nil {
		return nil, fmt.Errorf("decoding the nodes: %w", err)
	}
	delete(byID, "") // Argo 3.7 files an error here when it cannot find the node that it is about.
	g := &Graph{ByID: byID, byName: make(map[string]*Node, len(byID))}
	nodes := make([]*Node, 0, len(g.ByID))
	for _, id := range slices.Sorted(maps.Keys(g.ByID)) {
		node := g.ByID[id]
		g.index(id, node)
		nodes = append(nodes, node)
	}
	for _, node := range nodes {
		g.link(node)
		g.place(node)
	}
	if g.Nodes = outsideIn(nodes); len(g.Nodes) < len(nodes) {
		return nil, errors.New("the nodes' boundaries form a cycle")
	}
	if g.Flow = inFlowOrder(g.Nodes); len(g.Flow) < len(nodes) {
		return nil, errors.New("the nodes' children form a cycle")
	}
	return g, nil
}

// decodeNodes goes node by node, so that it can stop at the limit.
func decodeNodes(raw []byte, options json.Options) (map[string]*Node, error) {
	nodes := map[string]*Node{}
	if len(raw) == 0 || string(raw) == "null" {
		return nodes, nil
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(raw), options)
	if token, err := decoder.ReadToken(); err != nil || token.Kind() != '{' {
		return nil, errors.New("they are not a JSON object")
	}
	for decoder.PeekKind() != '}' {
		if len(nodes) == MaxNodes {
			return nil, fmt.Errorf("there are more than the limit of %d", MaxNodes)
		}
		key, err := decoder.ReadToken()
		if err != nil {
			return nil, err
		}
		id, node := key.String(), &Node{}
		if err := json.UnmarshalDecode(decoder, node); err != nil {
			return nil, err
		}
		nodes[id] = node
	}
	return nodes, nil
}

// Started returns the node with this id and start, or nil if a retry has removed or replaced it.
func (g *Graph) Started(id string, startedAt time.Time) *Node {
	if node := g.ByID[id]; node != nil && node.StartedAt.Equal(startedAt) {
		return node
	}
	return nil
}

// maxClockSkew is how far ahead of ours the clock that wrote a timestamp may be.
const maxClockSkew = 5 * time.Minute

// LastMovedBy is the newest timestamp in the Workflow's status that can have been written by now. ahead
// is the newest of those that cannot, or zero.
func (g *Graph) LastMovedBy(workflow *Workflow, now time.Time) (last, ahead time.Time) {
	limit := now.Add(maxClockSkew)
	note := func(times ...time.Time) {
		for _, t := range times {
			if t.After(limit) {
				ahead = Latest(ahead, t)
			} else {
				last = Latest(last, t)
			}
		}
	}
	note(workflow.Status.StartedAt, workflow.Status.FinishedAt)
	for _, node := range g.Nodes {
		note(node.StartedAt, node.FinishedAt)
	}
	return last, ahead
}

// index files a node under its name, and marks it if it is odd.
func (g *Graph) index(id string, node *Node) {
	switch namesake := g.byName[node.Name]; {
	case node.ID != id || node.Name == "":
		node.Oddity = lacksIdentity
	case namesake != nil:
		node.Oddity, namesake.Oddity = sharesName, sharesName
	case !node.Type.Group() && !node.Type.Work() && node.Type != TypeSkipped:
		node.Oddity = unknownType
	case !node.Phase.Known():
		node.Oddity = unknownPhase
	case node.BoundaryID != "" && g.ByID[node.BoundaryID] == nil:
		node.Oddity = lacksBoundary
	}
	node.ID, node.Name = id, cmp.Or(node.Name, id)
	if g.byName[node.Name] == nil {
		g.byName[node.Name] = node
	}
}

func (g *Graph) link(node *Node) {
	node.Boundary = g.ByID[node.BoundaryID]
	for _, id := range node.Children {
		child := g.ByID[id]
		if child == nil {
			node.Dangling = true
			continue
		}
		node.Next = append(node.Next, child)
		child.Previous = append(child.Previous, node)
	}
}

// outsideIn numbers the nodes in preorder, and leaves out those on a cycle. Like every walk over a
// Graph it keeps its own stack, since a Workflow's depth is the user's to choose.
func outsideIn(nodes []*Node) []*Node {
	ordered := make([]*Node, 0, len(nodes))
	stack := slices.DeleteFunc(slices.Clone(nodes), func(node *Node) bool { return node.Parent != nil })
	slices.Reverse(stack)
	for len(stack) > 0 {
		node := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		node.Index, node.End = len(ordered), len(ordered)+1
		ordered = append(ordered, node)
		slices.SortFunc(node.Members, func(a, b *Node) int {
			return cmp.Or(cmp.Compare(a.Step, b.Step), cmp.Compare(a.Number, b.Number), cmp.Compare(a.Name, b.Name))
		})
		for _, member := range slices.Backward(node.Members) {
			stack = append(stack, member)
		}
	}
	for _, node := range slices.Backward(ordered) {
		if node.Parent != nil {
			node.Parent.End = max(node.Parent.End, node.End)
		}
	}
	return ordered
}

// inFlowOrder sorts the nodes topologically, and leaves out those on or after a cycle.
func inFlowOrder(nodes []*Node) []*Node {
	flow := make([]*Node, 0, len(nodes))
	waitsFor := make([]int, len(nodes))
	for _, node := range nodes {
		if waitsFor[node.Index] = len(node.Previous); waitsFor[node.Index] == 0 {
			flow = append(flow, node)
		}
	}
	for i := 0; i < len(flow); i++ {
		for _, next := range flow[i].Next {
			if waitsFor[next.Index]--; waitsFor[next.Index] == 0 {
				flow = append(flow, next)
			}
		}
	}
	return flow
}
