package scenario

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// PodAnnotation carries a template's Pod, as JSON, to the simulated kubelet.
	PodAnnotation = "explore/script"
	// SizeLimit is the size in bytes above which Argo is told to compress a Workflow's nodes.
	SizeLimit = 64 << 10

	// paddingBytes goes into the inputs of each pod's node, so that a few pods pass the SizeLimit.
	paddingBytes = SizeLimit / 5
	// podDeadlineSeconds is longer than the work of any generated pod.
	podDeadlineSeconds = 5
	image              = "simulated"
)

// Manifest is a Workflow or a WorkflowTemplate, as it is submitted.
type Manifest struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              manifestSpec `json:"spec"`
}

type manifestSpec struct {
	Spec
	Templates []manifestTemplate `json:"templates"`
}

type manifestTemplate struct {
	Template
	Metadata              metav1.ObjectMeta  `json:"metadata,omitzero"`
	Daemon                bool               `json:"daemon,omitempty"`
	ActiveDeadlineSeconds int                `json:"activeDeadlineSeconds,omitempty"`
	PodSpecPatch          string             `json:"podSpecPatch,omitempty"`
	Container             *corev1.Container  `json:"container,omitempty"`
	Script                *script            `json:"script,omitempty"`
	ContainerSet          *containerSet      `json:"containerSet,omitempty"`
	Sidecars              []corev1.Container `json:"sidecars,omitempty"`
	InitContainers        []corev1.Container `json:"initContainers,omitempty"`
}

type script struct {
	corev1.Container
	Source string `json:"source"`
}

type containerSet struct {
	Containers []corev1.Container `json:"containers"`
}

// Workflow returns the scenario's Workflow under a name.
func (s *Scenario) Workflow(name string) *Manifest {
	manifest := s.manifest("Workflow", name)
	manifest.Spec.Spec = s.Spec
	if s.Compress {
		padding := Parameter{Name: "padding", Value: strings.Repeat("x", paddingBytes)}
		manifest.Spec.Arguments.Parameters = slices.Concat(s.Spec.Arguments.Parameters, []Parameter{padding})
	}
	return manifest
}

// WorkflowTemplate returns the Library.
func (s *Scenario) WorkflowTemplate() *Manifest { return s.manifest("WorkflowTemplate", Library) }

func (s *Scenario) manifest(kind, name string) *Manifest {
	manifest := &Manifest{}
	manifest.APIVersion, manifest.Kind, manifest.Name = "argoproj.io/v1alpha1", kind, name
	for _, template := range s.Spec.Templates {
		expanded := manifestTemplate{Template: *template}
		if template.Pod != nil {
			expanded.expandPod(s.Compress)
		}
		manifest.Spec.Templates = append(manifest.Spec.Templates, expanded)
	}
	return manifest
}

// expandPod replaces Pod with Argo's own fields.
func (t *manifestTemplate) expandPod(padded bool) {
	pod := t.Pod
	t.Pod = nil
	encoded, _ := json.Marshal(pod) // It has only plain fields.
	t.Metadata.Annotations = map[string]string{PodAnnotation: string(encoded)}
	t.Daemon = pod.Daemon
	// No scheduler runs. Pods share a node exactly if they share a clock.
	t.PodSpecPatch = fmt.Sprintf(`{"nodeName":"clock-%d"}`, pod.ClockAhead)
	if pod.Failure == Overruns {
		t.ActiveDeadlineSeconds = podDeadlineSeconds
	}
	if pod.Outputs {
		t.Outputs = OutputParameters(false)
	}
	if padded {
		padding := Parameter{Name: "padding", Value: "{{workflow.parameters.padding}}"}
		t.Inputs.Parameters = slices.Concat(t.Inputs.Parameters, []Parameter{padding})
	}

	main, sidecar := container(MainContainer), container(SidecarContainer)
	switch pod.Layout {
	case Script:
		t.Script = &script{main, "true"}
	case ContainerSet:
		t.ContainerSet = &containerSet{[]corev1.Container{main, container(SecondContainer)}}
	case Sidecar:
		t.Container, t.Sidecars = &main, []corev1.Container{sidecar}
	case NativeSidecar:
		sidecar.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
		t.Container, t.InitContainers = &main, []corev1.Container{sidecar}
	default:
		t.Container = &main
	}
}

// container has a command, since Argo would otherwise ask a registry for the image's.
func container(name string) corev1.Container {
	return corev1.Container{Name: name, Image: image, Command: []string{image}}
}
