package input

import (
	"bytes"
	"fmt"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/wfmend/wfmend/internal/argo"
)

// maxListDepth keeps lists in lists from being decoded over and over.
const maxListDepth = 4

const workflowType = `{"apiVersion":"argoproj.io/v1alpha1","kind":"Workflow"}`

// present records that a field is there, without keeping it.
type present bool

func (p *present) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	*p = true
	return decoder.SkipValue()
}

// header is enough of an object to tell what it is.
type header struct {
	APIVersion string         `json:"apiVersion"`
	Kind       string         `json:"kind"`
	Items      jsontext.Value `json:"items"`
}

func (h header) isList() bool {
	return h.Items != nil && (h.Kind == "" && h.APIVersion == "" || strings.HasSuffix(h.Kind, "List"))
}

// shape tells the kinds apart where `argo get`, or a typed list, left the kind out.
type shape struct {
	Metadata struct {
		Labels struct {
			Phase present `json:"workflows.argoproj.io/phase"`
		} `json:"labels"`
		Annotations struct {
			NodeID present `json:"workflows.argoproj.io/node-id"`
		} `json:"annotations"`
	} `json:"metadata"`
	Spec struct {
		Containers          present `json:"containers"`
		Templates           present `json:"templates"`
		Entrypoint          present `json:"entrypoint"`
		WorkflowTemplateRef present `json:"workflowTemplateRef"`
	} `json:"spec"`
	Status struct {
		StartedAt       present `json:"startedAt"`
		Nodes           present `json:"nodes"`
		CompressedNodes present `json:"compressedNodes"`
	} `json:"status"`
}

func (o *Objects) collect(raw []byte, origin string) error { return o.collectAt(raw, origin, 0) }

func (o *Objects) collectAt(raw []byte, origin string, depth int) error {
	var h header
	switch kind := jsontext.Value(raw).Kind(); {
	case kind == 'n':
		return nil
	case kind == '[':
		return o.collectItems(raw, origin, depth)
	case kind != '{' && depth == 0:
		return fmt.Errorf("%s: this is text, not a Kubernetes object; save it with -o yaml or -o json", origin)
	case json.Unmarshal(raw, &h) != nil:
		return atPlace(origin, checkKind(raw, header{}))
	case h.Items != nil && h.Kind == "" && h.APIVersion != "":
		// kubectl writes a List's kind after its items, and YAML that is cut short still parses.
		return fmt.Errorf("%s: the List has no kind; is the file truncated?", origin)
	case h.isList():
		return o.collectItems(h.Items, origin, depth)
	}
	return o.collectObject(raw, h, origin)
}

// collectItems goes an item at a time, so that a large List is not copied once more.
func (o *Objects) collectItems(raw []byte, origin string, depth int) error {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(raw))
	start, err := decoder.ReadToken()
	if err == nil && start.Kind() == 'n' {
		return nil
	}
	if err != nil || start.Kind() != '[' || depth == maxListDepth {
		return fmt.Errorf("%s: its items are not a list of objects", origin)
	}
	for i := 0; decoder.PeekKind() != ']'; i++ {
		item, err := decoder.ReadValue()
		if err != nil {
			return fmt.Errorf("%s: %w", origin, err)
		}
		if err := o.collectAt(item, itemOrigin(origin, i), depth+1); err != nil {
			return err
		}
	}
	return nil
}

func itemOrigin(list string, index int) string { return fmt.Sprintf("%s, item %d", list, index+1) }

func (o *Objects) collectObject(raw []byte, h header, origin string) (err error) {
	if len(raw) > MaxObjectBytes {
		return tooLarge(origin, "the object", MaxObjectBytes)
	}
	switch kindOf(raw, h) {
	case argo.Kind:
		err = o.collectWorkflow(raw, h, origin)
	case argo.TaskResultKind:
		err = o.collectTaskResult(raw)
	case "Pod":
		err = o.collectPod(raw, origin)
	default:
		err = checkKind(raw, h)
	}
	return atPlace(origin, err)
}

func atPlace(origin string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", origin, err)
}

// collectWorkflow drops the white space, so that the Workflow has the size that Argo would count.
func (o *Objects) collectWorkflow(raw []byte, h header, origin string) (err error) {
	if h.Kind == "" || h.APIVersion == "" {
		if raw, err = jsonpatch.MergePatch(raw, []byte(workflowType)); err != nil {
			return err
		}
	}
	compact, err := jsontext.AppendFormat(nil, raw, jsontext.PreserveRawStrings(true))
	o.Workflows = append(o.Workflows, Workflow{Raw: compact, Origin: origin})
	return err
}

func (o *Objects) collectTaskResult(raw []byte) error {
	result, err := argo.DecodeTaskResult(strictTimes(raw))
	if err != nil {
		return fmt.Errorf("the task result cannot be read: %w", err)
	}
	metadata, _ := argo.DecodeMetadata(raw) // DecodeTaskResult has read the same fields.
	o.TaskResults = append(o.TaskResults, TaskResult{result, metadata.Namespace})
	return nil
}

// collectPod fails on a pod that cannot be read: it may hold the evidence against a repair.
func (o *Objects) collectPod(raw []byte, origin string) error {
	pod, err := argo.DecodePod(strictTimes(raw))
	if err != nil {
		return fmt.Errorf("the pod cannot be read: %w", err)
	}
	metadata, err := argo.DecodeMetadata(raw)
	if err != nil {
		return fmt.Errorf("the pod cannot be read: %w", err)
	}
	if pod.NodeID != "" && pod.Workflow == "" {
		return fmt.Errorf("the pod %s has neither the label %s nor an owner, so its Workflow is unknown", metadata.Name, argo.WorkflowLabel)
	}
	if pod.NodeID != "" && pod.Phase == "" {
		o.Warnings = append(o.Warnings, fmt.Sprintf("%s: the pod %s has no status.phase; is the file truncated?", origin, metadata.Name))
	}
	o.Pods = append(o.Pods, Pod{pod, metadata.Namespace})
	return nil
}

// checkKind refuses to pass over a Workflow or a pod whose kind is mistyped, since that would lose it in silence.
func checkKind(raw []byte, h header) error {
	var s shape
	switch {
	case h.Kind == argo.Kind || json.Unmarshal(raw, &s) != nil:
		return nil //nolint:nilerr // It is some other program's data.
	case bool(s.Metadata.Labels.Phase && s.Status.StartedAt):
		return fmt.Errorf("this looks like a Workflow, but its kind is %q", h.Kind)
	case bool(s.Metadata.Annotations.NodeID && s.Spec.Containers):
		return fmt.Errorf("this looks like a Pod, but its kind is %q", h.Kind)
	}
	return nil
}

func kindOf(raw []byte, h header) string {
	var s shape
	switch {
	case h.Kind == argo.Kind && h.APIVersion != "" && !strings.HasPrefix(h.APIVersion, argo.Workflows.Group+"/"):
		return ""
	case h.Kind != "" || json.Unmarshal(raw, &s) != nil:
		return h.Kind
	case bool(s.Spec.Containers):
		return "Pod"
	case bool(s.Metadata.Labels.Phase || s.Spec.Entrypoint || s.Spec.Templates || s.Spec.WorkflowTemplateRef),
		bool(s.Status.StartedAt || s.Status.Nodes || s.Status.CompressedNodes):
		return argo.Kind
	}
	return ""
}
