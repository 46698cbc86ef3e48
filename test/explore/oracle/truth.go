package oracle

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wfmend/wfmend/test/explore/history"
	"github.com/wfmend/wfmend/test/explore/scenario"
)

// truth is the phases that a node may rightly have, if Argo never touches it again.
type truth struct {
	phases []history.Phase
	why    string
}

var (
	green    = []history.Phase{history.Succeeded}
	red      = []history.Phase{history.Failed, history.Error}
	anyPhase = slices.Concat(green, red)
)

func (t truth) allows(phase history.Phase) bool { return slices.Contains(t.phases, phase) }

func (t truth) isGreen() bool { return slices.Equal(t.phases, green) }

func (t truth) isRed() bool {
	return !slices.ContainsFunc(t.phases, func(phase history.Phase) bool { return !phase.Red() })
}

func only(phase history.Phase, why string) truth { return truth{[]history.Phase{phase}, why} }

func (s *state) truthOf(node *history.Node) truth {
	switch {
	case node.Type == "Pod" && node.Phase.Open() && (s.pods[node.Path] == nil || s.pods[node.Path].created < s.submitted):
		return truth{red, "it never had a pod in this Workflow"}
	case node.Type == "Pod" && node.Served:
		return s.daemonTruth(node)
	case node.Type == "Container":
		return s.containerTruth(node)
	case s.copiesSuccess(node):
		return truth{[]history.Phase{node.Phase, history.Succeeded}, "its pod succeeded in the Workflow that was resubmitted"}
	case !node.Phase.Open():
		return only(node.Phase, "Argo gave it that phase")
	case node.Type == "Pod":
		return s.podTruth(node)
	case s.closedAs[node.Path] != "":
		return only(s.closedAs[node.Path], "it was that before it was reopened, and nothing has started in it since")
	default:
		return s.groupTruth(node)
	}
}

func (s *state) podTruth(node *history.Node) truth {
	pod := s.pods[node.Path]
	switch pod.fate {
	case "":
		return only(node.Phase, "its pod has not ended")
	case history.PodSucceeded:
		return only(history.Succeeded, "its pod succeeded")
	case history.PodFailed:
		return only(history.Failed, "its pod failed")
	case history.PodErrored:
		return only(history.Error, "its executor failed")
	default:
		return truth{red, "its pod was " + string(pod.fate)}
	}
}

func (s *state) daemonTruth(node *history.Node) truth {
	pod := s.pods[node.Path]
	switch {
	case pod == nil || pod.fate == "":
		return only(node.Phase, "its pod has not ended")
	case pod.fate == history.PodStopped:
		return only(history.Succeeded, "Argo stopped this daemon")
	case pod.fate == history.PodRemoved:
		return truth{anyPhase, "its pod was deleted while it ran"}
	case s.outlivedWork(pod, node.Boundary):
		return truth{anyPhase, "this daemon ended by itself, but after all the work beside it"}
	case node.Phase.Open():
		return truth{red, "this daemon ended before the work beside it"}
	default:
		return only(node.Phase, "this daemon ended before the work beside it")
	}
}

// copiesSuccess reports the Skipped node that a memoized resubmit has made of a pod which did not fail.
func (s *state) copiesSuccess(node *history.Node) bool {
	original := s.pods[node.Path]
	isCopy := node.Type == "Skipped" && strings.HasPrefix(node.Message, "original pod: ") && original != nil
	return isCopy && (original.daemon || s.podTruth(node).isGreen())
}

func (s *state) outlivedWork(daemon *pod, boundary history.Path) bool {
	for path, node := range s.workflow.Nodes {
		if !path.Inside(boundary) {
			continue
		}
		if node.Type == "Suspend" && s.closedAt[path] > daemon.ended {
			return false
		}
		if work := s.pods[path]; work != nil && !work.daemon && (work.fate == "" || work.ended > daemon.ended) {
			return false
		}
	}
	return true
}

// ownerOf gives the node of a container's pod, or nil.
func (s *state) ownerOf(container *history.Node) *history.Node {
	return s.workflow.Nodes[container.Path[:strings.LastIndex(string(container.Path), ".")]]
}

// containerTruth follows the pod, whose fate is that of the main container.
func (s *state) containerTruth(node *history.Node) truth {
	owner := s.ownerOf(node)
	switch {
	case owner == nil:
		return truth{anyPhase, "its pod's node is gone"}
	case owner.Served && s.truthOf(owner).allows(history.Succeeded):
		return s.truthOf(owner)
	case !node.Phase.Open():
		return only(node.Phase, "Argo gave it that phase")
	case !strings.HasSuffix(string(node.Path), "."+scenario.MainContainer):
		return truth{anyPhase, "only the fate of its pod is known"}
	case s.truthOf(owner).isRed():
		return truth{red, "its pod failed"}
	default:
		return truth{s.memberTruth(owner.Path).phases, "it ends as its pod does"}
	}
}

// groupTruth is for a group that Argo never closed. It is the only place where the oracle models Argo, so it
// answers only where all is good, or where nothing could excuse a failure.
func (s *state) groupTruth(group *history.Node) truth {
	loopOfSteps := group.Type == "TaskGroup" && s.around(group).DAG == nil // Only the rewrite of Argo's engine has those.
	if group.Memoized || group.Type == "Suspend" || loopOfSteps {
		return truth{anyPhase, "it has no members to go by"}
	}
	allGood := true
	for _, member := range s.members(group) {
		outcome := s.memberTruth(member.path)
		if outcome.isRed() && !member.excusable {
			return truth{red, fmt.Sprintf("its member %s failed or never ran", member.path)}
		}
		allGood = allGood && outcome.isGreen()
	}
	if allGood && !s.hasHook(group) {
		return only(history.Succeeded, "all its work succeeded")
	}
	return truth{anyPhase, "a failure in it may be excused"}
}

func (s *state) memberTruth(path history.Path) truth {
	node := s.workflow.Nodes[path]
	switch {
	case node == nil:
		return truth{phases: red}
	case node.Phase == history.Skipped:
		return truth{phases: green}
	case node.Phase == history.Omitted:
		return truth{phases: anyPhase}
	default:
		return s.truthOf(node)
	}
}

func (s *state) hasHook(group *history.Node) bool {
	for path := range s.workflow.Nodes {
		if path.Inside(group.Path) && path[len(group.Path):].InHook() {
			return true
		}
	}
	return false
}
