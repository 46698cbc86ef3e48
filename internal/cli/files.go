package cli

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/input"
	"github.com/wfmend/wfmend/internal/mend"
)

// files is what was read from files, as a store. Patches change only its own copy.
type files struct {
	workflows  []*fileWorkflow
	knownPeers []argo.Peer
}

type fileWorkflow struct {
	input.Workflow
	pods    []*argo.Pod
	results []*argo.TaskResult
	// noResults reports an input without any task result, from which a missing one cannot be told.
	noResults bool
}

// UseFiles makes files the job's store, and gives each Workflow the pods and task results that name it.
func (j *Job) UseFiles(ctx context.Context, paths []string) error {
	objects, err := j.read(ctx, paths)
	if err != nil {
		return err
	}
	pods := map[string][]input.Pod{}
	for _, pod := range objects.Pods {
		pods[pod.Workflow] = append(pods[pod.Workflow], pod)
	}
	results := map[string][]input.TaskResult{}
	for _, result := range objects.TaskResults {
		results[result.Workflow] = append(results[result.Workflow], result)
	}
	j.files = &files{}
	j.store = j.files
	for _, workflow := range objects.Workflows {
		w := &fileWorkflow{Workflow: workflow, noResults: len(results) == 0}
		metadata, _ := argo.DecodeMetadata(workflow.Readable()) // Judging it reports what cannot be read.
		for _, pod := range pods[metadata.Name] {
			if sameNamespace(pod.Namespace, metadata.Namespace) {
				w.pods = append(w.pods, pod.Pod)
			}
		}
		for _, result := range results[metadata.Name] {
			if sameNamespace(result.Namespace, metadata.Namespace) {
				w.results = append(w.results, result.TaskResult)
			}
		}
		j.files.workflows = append(j.files.workflows, w)
	}
	return nil
}

// sameNamespace allows for an object that has lost its namespace.
func sameNamespace(a, b string) bool { return a == b || a == "" || b == "" }

// read does not make an interrupt wait for standard input, whose read cannot be cancelled.
func (j *Job) read(ctx context.Context, paths []string) (*input.Objects, error) {
	var objects *input.Objects
	done := make(chan error, 1)
	go func() {
		var err error
		objects, err = input.Read(paths, j.Terminal.In)
		done <- err
	}()
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case err := <-done:
		if err != nil {
			return nil, err
		}
	}
	for _, warning := range objects.Warnings {
		j.Terminal.Warn("%s", warning)
	}
	return objects, nil
}

func (f *files) each(_ context.Context, _ Query, visit func(item) error) error {
	for _, w := range f.workflows {
		if err := visit(item{raw: w.Readable(), source: w, taskResults: w.taskResults, peers: f.peers, origin: w.Origin}); err != nil {
			return err
		}
	}
	return nil
}

func (f *files) peers(context.Context, *argo.Workflow) ([]argo.Peer, error) {
	if f.knownPeers == nil {
		for _, w := range f.workflows {
			workflow, _ := argo.DecodeWorkflow(w.Readable()) // One that cannot be read still has its metadata.
			f.knownPeers = append(f.knownPeers, workflow.Peer())
		}
	}
	return f.knownPeers, nil
}

func (*files) tune(_ context.Context, _ string, base mend.Policy) (mend.Policy, error) {
	return base, nil
}

// printList prints every Workflow, changed or not, so that the output can replace the input. The kind
// comes last, as from kubectl, which shows when the output was cut short.
func (f *files) printList(terminal *Terminal, format Format) error {
	items := &list[json.RawMessage]{terminal: terminal, format: format, key: "items"}
	end := struct {
		APIVersion string `json:"apiVersion,omitempty"`
		Kind       string `json:"kind"`
	}{APIVersion: "v1", Kind: "List"}
	if format == YAML {
		terminal.Say("apiVersion: %s", end.APIVersion)
		end.APIVersion = ""
	}
	for _, w := range f.workflows {
		if err := items.add(w.Raw); err != nil {
			return err
		}
	}
	return closeList(items, end)
}

func (w *fileWorkflow) Reload(context.Context, *argo.Workflow) ([]byte, error) {
	return w.Readable(), nil
}

func (w *fileWorkflow) Pods(context.Context, *argo.Workflow, []*argo.Node) (existing, gone []*argo.Pod, err error) {
	return slices.Clone(w.pods), nil, nil
}

func (w *fileWorkflow) taskResults(context.Context, *argo.Workflow) ([]*argo.TaskResult, error) {
	if w.noResults {
		return nil, errors.New("the input has none; add the output of kubectl get workflowtaskresults")
	}
	return w.results, nil
}

func (w *fileWorkflow) Patch(_ context.Context, workflow *argo.Workflow, patch []byte) (string, error) {
	patched, err := jsonpatch.MergePatch(w.Raw, patch)
	if err == nil {
		w.Raw = patched
	}
	return workflow.ResourceVersion, err
}
