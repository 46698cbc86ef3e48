package cli

import (
	"context"
	"encoding/json"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/input"
	"github.com/wfmend/wfmend/internal/mend"
)

// Files is what was read from files, as a Store. Patches change only its own copy.
type Files struct {
	workflows []*fileWorkflow
}

type fileWorkflow struct {
	input.Workflow
	pods []*argo.Pod
}

// NewFiles gives each Workflow the pods that name it. An object may have lost its namespace.
func NewFiles(objects *input.Objects) *Files {
	pods := map[string][]input.Pod{}
	for _, pod := range objects.Pods {
		pods[pod.Workflow] = append(pods[pod.Workflow], pod)
	}
	files := &Files{}
	for _, workflow := range objects.Workflows {
		w := &fileWorkflow{Workflow: workflow}
		metadata, _ := argo.DecodeMetadata(workflow.Raw) // Judging it reports what cannot be read.
		for _, pod := range pods[metadata.Name] {
			if pod.Namespace == metadata.Namespace || pod.Namespace == "" || metadata.Namespace == "" {
				w.pods = append(w.pods, pod.Pod)
			}
		}
		files.workflows = append(files.workflows, w)
	}
	return files
}

// Each implements Store.
func (f *Files) Each(_ context.Context, _ Query, visit func(Item) error) error {
	for _, w := range f.workflows {
		if err := visit(Item{Raw: w.Raw, Source: w, Origin: w.Origin}); err != nil {
			return err
		}
	}
	return nil
}

// Tune implements Store.
func (*Files) Tune(_ context.Context, _ string, base mend.Policy) (mend.Policy, error) {
	return base, nil
}

// PrintList prints every Workflow, changed or not, so that the output can replace the input.
func (f *Files) PrintList(t *Terminal, format Format) error {
	list := struct {
		APIVersion string            `json:"apiVersion"`
		Kind       string            `json:"kind"`
		Items      []json.RawMessage `json:"items"`
	}{APIVersion: "v1", Kind: "List"}
	for _, w := range f.workflows {
		list.Items = append(list.Items, w.Raw)
	}
	text, err := encode(list, format, "")
	if err != nil {
		return err
	}
	t.write(text)
	return nil
}

func (w *fileWorkflow) Reload(context.Context, *argo.Workflow) ([]byte, error) { return w.Raw, nil }

func (w *fileWorkflow) Pods(context.Context, *argo.Workflow, []*argo.Node) (existing, gone []*argo.Pod, err error) {
	return slices.Clone(w.pods), nil, nil
}

func (w *fileWorkflow) Patch(_ context.Context, workflow *argo.Workflow, patch []byte) (string, error) {
	patched, err := jsonpatch.MergePatch(w.Raw, patch)
	if err == nil {
		w.Raw = patched
	}
	return workflow.ResourceVersion, err
}
