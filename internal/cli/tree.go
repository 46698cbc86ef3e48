package cli

import (
	"cmp"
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
}

func drawTree(t *Terminal, graph *argo.Graph, remarks map[string][]remark) {
	branches := layOut(graph, remarks)
	width := len("STEP")
	for _, b := range branches {
		width = max(width, min(b.width(), maxStepColumn))
	}
	t.Say("%-*s  %-8s  MESSAGE", width, "STEP", "DURATION")
	for _, b := range branches {
		node, symbol, duration := b.node, cmp.Or(symbols[b.node.Phase], remark{yellow, "?"}), ""
		if !node.StartedAt.IsZero() && !node.FinishedAt.IsZero() && !node.Phase.Open() {
			duration = node.FinishedAt.Sub(node.StartedAt).String()
		}
		line := b.lead + t.paint(symbol.colour, symbol.text) + " " + Plain(node.Label()) + padding(width-b.width()+2) +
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
}

func padding(width int) string { return strings.Repeat(" ", max(width, 2)) }

func (b branch) width() int { return utf8.RuneCountInString(b.lead+Plain(b.node.Label())) + 2 }

func layOut(graph *argo.Graph, remarks map[string][]remark) []branch {
	var branches, stack []branch
	roots := slices.DeleteFunc(slices.Clone(graph.Nodes), func(node *argo.Node) bool { return node.Parent != nil })
	for _, root := range slices.Backward(roots) {
		stack = append(stack, branch{node: root})
	}
	for len(stack) > 0 {
		b := stack[len(stack)-1]
		members := shownMembers(b.node, remarks)
		b.hasMembers = len(members) > 0
		stack, branches = stack[:len(stack)-1], append(branches, b)
		for i, member := range slices.Backward(members) {
			next := branch{node: member, lead: b.under + "├─", under: b.under + "│ "}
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
