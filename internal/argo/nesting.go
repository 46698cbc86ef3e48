package argo

import (
	"slices"
	"strconv"
	"strings"
)

// Role is what a node is to its Parent.
type Role int

// The roles, with the name that a node in each has under a parent named p.
const (
	RoleRoot      Role = iota // It has no parent.
	RoleStepGroup             // p[0]
	RoleStep                  // p.name: a step, a task or a container
	RoleItem                  // p(0:item) in a TaskGroup, p.name(0:item) in a StepGroup
	RoleAttempt               // p(0)
	RoleHook                  // p.hooks.name, p.onExit
	RoleStray                 // Its name fits nothing, so it is placed in its boundary.
)

func (g *Graph) place(node *Node) {
	if !g.placeByName(node) && node.Boundary != nil {
		node.Parent, node.Role = node.Boundary, RoleStray
	}
	if node.Parent == nil {
		return
	}
	node.Parent.Members = append(node.Parent.Members, node)
	// A rewrite of Argo's engine runs steps as it does tasks, so the rules' model of steps does not hold there.
	if node.Parent.Type == TypeStepGroup && (node.Phase == Omitted || node.Type == TypeTaskGroup) {
		node.Oddity = belongsInDAG
	}
}

func (g *Graph) placeByName(node *Node) bool {
	switch {
	case node.Type == TypeStepGroup:
		base, inside := cutLast(strings.TrimSuffix(node.Name, "]"), "[")
		return g.placeNumbered(node, base, TypeSteps, RoleStepGroup, inside)
	case strings.HasSuffix(node.Name, ")"):
		return g.placeRepeat(node)
	default:
		return g.placeStep(node)
	}
}

// placeRepeat places an attempt or a loop item. Argo strips parentheses from an item's text, so the
// last one opens the suffix.
func (g *Graph) placeRepeat(node *Node) bool {
	base, inside := cutLast(strings.TrimSuffix(node.Name, ")"), "(")
	number, _, isItem := strings.Cut(inside, ":")
	if !isItem {
		return g.placeNumbered(node, base, TypeRetry, RoleAttempt, number)
	}
	if g.placeNumbered(node, base, TypeTaskGroup, RoleItem, number) {
		return true
	}
	group, step := cutLast(base, ".")
	if !g.placeNumbered(node, group, TypeStepGroup, RoleItem, number) {
		return false
	}
	node.Step = step
	return true
}

func (g *Graph) placeNumbered(node *Node, parentName string, parentType NodeType, role Role, digits string) bool {
	parent := g.byName[parentName]
	number, err := strconv.Atoi(digits)
	if err != nil || number < 0 || parent == nil || parent.Type != parentType {
		return false
	}
	node.Parent, node.Role, node.Number = parent, role, number
	return true
}

// placeStep tells a hook from a task that is named like one by the boundary: a hook shares its node's.
func (g *Graph) placeStep(node *Node) bool {
	base, step := cutLast(node.Name, ".")
	parent := g.byName[base]
	if parent != nil && (parent == node.Boundary || parent.Type == TypeStepGroup) {
		node.Parent, node.Role, node.Step = parent, RoleStep, step
		return true
	}
	if step != "onExit" {
		base, _ = cutLast(node.Name, ".hooks.")
		parent = g.byName[base]
	}
	if parent == nil || parent == node {
		return false
	}
	node.Parent, node.Role = parent, RoleHook
	return true
}

// cutLast splits text around the last separator. Without one, both parts are empty.
func cutLast(text, separator string) (before, after string) {
	at := strings.LastIndex(text, separator)
	if at < 0 {
		return "", ""
	}
	return text[:at], text[at+len(separator):]
}

// Member returns the group's member with this role and number, or nil.
func (g *Graph) Member(group *Node, role Role, number int) *Node {
	if role == RoleStepGroup {
		return g.memberNamed(group, role, "["+strconv.Itoa(number)+"]")
	}
	return g.memberNamed(group, role, "("+strconv.Itoa(number)+")")
}

// Task returns the node of one of a DAG's tasks, or nil.
func (g *Graph) Task(dag *Node, name string) *Node { return g.memberNamed(dag, RoleStep, "."+name) }

// memberNamed does not trust the name alone: its bearer may lie in another boundary, or in none.
func (g *Graph) memberNamed(group *Node, role Role, suffix string) *Node {
	if node := g.byName[group.Name+suffix]; node != nil && node.Parent == group && node.Role == role {
		return node
	}
	return nil
}

// Call returns the node that stands for the step or task which led to this one: the node itself, or the
// Retry or TaskGroup around it.
func (n *Node) Call() *Node {
	call := n
	if call.Role == RoleAttempt {
		call = call.Parent
	}
	if call.Role == RoleItem && call.Parent.Type == TypeTaskGroup {
		call = call.Parent
	}
	return call
}

// MembersIn returns the node's members that have this role, in the order of their numbers.
func (n *Node) MembersIn(role Role) []*Node {
	return slices.DeleteFunc(slices.Clone(n.Members), func(member *Node) bool { return member.Role != role })
}

// NextAttempt returns the attempt that followed this one, or nil. It looks past gaps in the numbers,
// which Argo leaves when it counts a hook as an attempt.
func (n *Node) NextAttempt() *Node {
	if n.Role != RoleAttempt {
		return nil
	}
	siblings := n.Parent.Members
	at, _ := slices.BinarySearchFunc(siblings, n, func(a, b *Node) int { return a.Index - b.Index })
	for _, sibling := range siblings[at+1:] {
		if sibling.Role == RoleAttempt {
			return sibling
		}
	}
	return nil
}

// LastAttempt returns the attempt of a Retry node that Argo goes by, or nil.
func (n *Node) LastAttempt() *Node {
	for _, member := range slices.Backward(n.Members) {
		if member.Role == RoleAttempt {
			return member
		}
	}
	return nil
}

// Contains reports whether the other node is this one, or lies inside it.
func (n *Node) Contains(other *Node) bool { return n.Index <= other.Index && other.Index < n.End }

// RunsOutside reports a hook of its parent, which is no part of the parent's work.
func (n *Node) RunsOutside() bool { return n.Role == RoleHook && n.Boundary != n.Parent }

// PartOf returns the innermost node whose work this one is part of, or nil.
func (n *Node) PartOf() *Node {
	if n.RunsOutside() {
		return n.Parent.Parent
	}
	return n.Parent
}

// IsExitHook reports the exit handler of a step, or of the Workflow.
func (n *Node) IsExitHook() bool { return n.Role == RoleHook && strings.HasSuffix(n.Name, ".onExit") }

// Containers returns the nodes of a containerSet's containers.
func (n *Node) Containers() []*Node {
	return slices.DeleteFunc(slices.Clone(n.Members), func(member *Node) bool { return member.Type != TypeContainer })
}

// MainContainers names the containers that do a pod's work, as opposed to sidecars and Argo's helpers.
func (n *Node) MainContainers() []string {
	var names []string
	for _, member := range n.Containers() {
		names = append(names, member.Step)
	}
	if names == nil {
		return []string{"main"}
	}
	return names
}
