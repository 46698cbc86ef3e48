package daemons

import (
	"fmt"
	"slices"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
)

func (j *Judge) checkExitCodes(node *argo.Node, pod *argo.Pod, proof []string) Fate {
	codes := exitCodes(node, pod)
	if len(codes) == 0 {
		return held(v1alpha1.ReasonUnproven, "it has no exit code")
	}
	for _, code := range codes {
		if !slices.Contains(j.ExitCodes, code) {
			fate := held(v1alpha1.ReasonExitCode, "it exited with %d, which is not among the accepted codes %v", code, j.ExitCodes)
			fate.Evidence = append(fate.Evidence, proof...)
			return fate
		}
	}
	return Fate{Evidence: append([]string{fmt.Sprintf("Argo stopped this daemon (exit code %d)", codes[0])}, proof...)}
}

// exitCodes gathers every code of the daemon's own containers, and the one that Argo blames.
func exitCodes(daemon *argo.Node, pod *argo.Pod) []int {
	var codes []int
	if code, ok := daemon.Outputs.ExitCode.Value(); ok {
		codes = append(codes, code)
	}
	for _, node := range append(daemon.Containers(), daemon) {
		if exit, ok := argo.ParseExit(node.Message); ok {
			codes = append(codes, exit.Code)
		} else if node.Phase == argo.Succeeded && !node.Repaired() {
			codes = append(codes, 0)
		}
	}
	for _, name := range daemon.MainContainers() {
		if container, ended := pod.Container(name); ended {
			codes = append(codes, container.ExitCode)
		}
	}
	return codes
}
