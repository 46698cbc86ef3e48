package retry

import (
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	corev1 "k8s.io/api/core/v1"

	"github.com/wfmend/wfmend/internal/argo"
)

// lostVolumes warns of each volume that Argo will give the retry empty, although kept steps could write to it.
func (p *planner) lostVolumes(kept []Step) (warnings []string) {
	written := map[*argo.Template][]string{}
	for _, volume := range p.spec.volumes() {
		var writers []string
		for _, step := range kept {
			template := p.definition.Template(step.Node)
			if template == nil || step.Phase != argo.Succeeded || !p.deletedSince(volume, step.Node) {
				continue
			}
			if _, known := written[template]; !known {
				written[template] = writableMounts(template)
			}
			if slices.Contains(written[template], volume) {
				writers = append(writers, step.Name)
			}
		}
		if len(writers) > 0 {
			warnings = append(warnings, fmt.Sprintf(
				"the volume %q has been deleted, with whatever %s wrote to it; add --from for the steps that fill it", volume, argo.ListNames(writers)))
		}
	}
	return warnings
}

// deletedSince goes by the claim where that is known, and else by the status, from which Argo drops what it deletes.
func (p *planner) deletedSince(volume string, writer *argo.Node) bool {
	if p.Claims == nil {
		return !slices.ContainsFunc(p.Workflow.Status.Claims, func(claim argo.Claim) bool { return claim.Name == volume })
	}
	created, exists := p.Claims[p.Workflow.Name+"-"+volume]
	return !exists || created.After(writer.FinishedAt)
}

func writableMounts(template *argo.Template) (volumes []string) {
	type container struct {
		Mounts []corev1.VolumeMount `json:"volumeMounts"`
	}
	var pod struct {
		Container    container `json:"container"`
		Script       container `json:"script"`
		ContainerSet struct {
			Mounts     []corev1.VolumeMount `json:"volumeMounts"`
			Containers []container          `json:"containers"`
		} `json:"containerSet"`
		InitContainers []container `json:"initContainers"`
		Sidecars       []container `json:"sidecars"`
	}
	_ = json.Unmarshal([]byte(template.JSON), &pod) // Argo could not have run a template that does not decode.
	main := []container{pod.Container, pod.Script, {pod.ContainerSet.Mounts}}
	for _, each := range slices.Concat(main, pod.ContainerSet.Containers, pod.InitContainers, pod.Sidecars) {
		for _, mount := range each.Mounts {
			if !mount.ReadOnly {
				volumes = append(volumes, mount.Name)
			}
		}
	}
	return volumes
}
