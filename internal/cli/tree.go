package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/wfmend/wfmend/internal/argo"
)

// Bounds that keep the drawing linear in the number of nodes, whatever their depth and names.
const (
	maxIndent     = 120
	maxStepColumn = 60
)

// remark is a line under a node.
type remark struct {
	colour colour
	text   string
}

var symbols = map[argo.Phase]remark{
	argo.Succeeded: {green, "✔"}, argo.Failed: {red, "✖"}, argo.Error: {red, "⚠"},
	argo.Running: {cyan, "●"}, argo.Pending: {yellow, "◷"}, argo.Skipped: {text: "○"}, argo.Omitted: {text: "○"},
}

// branch is a node's line, with what is drawn before it and before the lines under it.
type branch struct {
	node        *argo.Node
	lead, under string
	hasMembers  bool
	// alike is set for a line that stands for this many nodes like its own.
	alike int
	// folded is how many nodes inside this one are not drawn.
	folded int
}

func drawTree(t *Terminal, graph *argo.Graph, remarks map[string][]remark, whole bool) {
	folds := make(folder, len(graph.Nodes))
	if !whole {
		folds = newFolder(graph, remarks)
	}
	branches := layOut(graph, remarks, folds)
	width := len("STEP")
	for _, b := range branches {
		width = max(width, min(b.width(), maxStepColumn))
	}
	t.Say("%-*s  %-8s  MESSAGE", width, "STEP", "DURATION")
	for _, b := range branches {
		node, symbol, duration := b.node, cmp.Or(symbols[b.node.Phase], remark{yellow, "?"}), ""
		if b.alike == 0 && !node.StartedAt.IsZero() && !node.FinishedAt.IsZero() && !node.Phase.Open() {
			duration = node.FinishedAt.Sub(node.StartedAt).String()
		}
		line := b.lead + t.paint(symbol.colour, symbol.text) + " " + Plain(b.label()) + padding(width-b.width()+2) +
			duration + padding(10-len(duration)) + Plain(node.Message)
		t.write(strings.TrimRight(line, " ") + "\n")
		margin := b.under + "  "
		if b.hasMembers {
			margin = b.under + "│ "
		}
		for _, r := range remarks[node.ID] {
			t.write(margin + t.paint(r.colour, Plain(r.text)) + "\n")
		}
	}
	if slices.ContainsFunc(branches, func(b branch) bool { return b.alike+b.folded > 0 }) {
		t.Say("Healthy nodes are folded; -o wide has them all.")
	}
}

func padding(width int) string { return strings.Repeat(" ", max(width, 2)) }

func (b branch) label() string {
	switch {
	case b.alike > 0:
		return fmt.Sprintf("%d more %s", b.alike, b.node.Phase)
	case b.folded > 0:
		return fmt.Sprintf("%s (%d nodes)", b.node.Label(), b.folded)
	}
	return b.node.Label()
}

func (b branch) width() int { return utf8.RuneCountInString(b.lead+Plain(b.label())) + 2 }

func layOut(graph *argo.Graph, remarks map[string][]remark, folds folder) []branch {
	var branches, stack []branch
	roots := slices.DeleteFunc(slices.Clone(graph.Nodes), func(node *argo.Node) bool { return node.Parent != nil })
	for _, root := range slices.Backward(roots) {
		stack = append(stack, branch{node: root})
	}
	for len(stack) > 0 {
		b := stack[len(stack)-1]
		var members []branch
		if b.alike == 0 {
			if b.folded = folds.inside(b.node); b.folded == 0 {
				members = folds.siblings(shownMembers(b.node, remarks))
			}
		}
		b.hasMembers = len(members) > 0
		stack, branches = stack[:len(stack)-1], append(branches, b)
		for i, next := range slices.Backward(members) {
			next.lead, next.under = b.under+"├─", b.under+"│ "
			if i == len(members)-1 {
				next.lead, next.under = b.under+"└─", b.under+"  "
			}
			if len(next.under) > maxIndent {
				next.under = b.under
			}
			stack = append(stack, next)
		}
	}
	return branches
}

// shownMembers leaves out step groups as `argo get` does, unless there is something to say of one.
func shownMembers(node *argo.Node, remarks map[string][]remark) []*argo.Node {
	members := slices.Clone(node.Members)
	if node.Type == argo.TypeDAG {
		slices.SortStableFunc(members, func(a, b *argo.Node) int { return a.StartedAt.Compare(b.StartedAt) })
	}
	slices.SortStableFunc(members, func(a, b *argo.Node) int { return cmp.Compare(hookRank(a), hookRank(b)) })
	var shown []*argo.Node
	for _, member := range members {
		if member.Type == argo.TypeStepGroup && remarks[member.ID] == nil && !member.Repaired() {
			shown = append(shown, member.Members...)
		} else {
			shown = append(shown, member)
		}
	}
	return shown
}

func hookRank(node *argo.Node) int {
	if node.Role == argo.RoleHook {
		return 1
	}
	return 0
}
