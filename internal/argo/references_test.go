package argo

import (
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

func TestAllThatTheExitHandlerCallsMustBeStored(t *testing.T) {
	const spec = `{"hooks":{"exit":{"templateRef":{"name":"library","template":"bye"}}}}`
	type stored = map[string]string
	calling := func(step string) string { return `{"steps":[[` + step + `]]}` }
	const local, inline = `{"template":"page"}`, `{"inline":{"dag":{"tasks":[{"template":"page"}]}}}`
	const ofCluster = `{"templateRef":{"name":"all","template":"page","clusterScope":true}}`
	for name, tc := range map[string]struct {
		templates stored
		lacks     bool
	}{
		"nothing":                {nil, true},
		"the handler":            {stored{"namespaced/library/bye": `{}`}, false},
		"not its step":           {stored{"namespaced/library/bye": calling(local)}, true},
		"its step":               {stored{"namespaced/library/bye": calling(local), "namespaced/library/page": `{}`}, false},
		"a namesake of its step": {stored{"namespaced/library/bye": calling(local), "namespaced/other/page": `{}`}, true},
		"not its inline step":    {stored{"namespaced/library/bye": calling(inline)}, true},
		"its inline step":        {stored{"namespaced/library/bye": calling(inline), "namespaced/library/page": `{}`}, false},
		"not the cluster's":      {stored{"namespaced/library/bye": calling(ofCluster), "namespaced/all/page": `{}`}, true},
		"the cluster's":          {stored{"namespaced/library/bye": calling(ofCluster), "cluster/all/page": `{}`}, false},
	} {
		workflow := &Workflow{Spec: []byte(spec)}
		workflow.Status.StoredTemplates = map[string]jsontext.Value{}
		for key, template := range tc.templates {
			workflow.Status.StoredTemplates[key] = jsontext.Value(template)
		}
		definition, err := NewDefinition(workflow, &Graph{})
		if err != nil {
			t.Fatal(err)
		}
		if got := definition.Unsupported(&Graph{}); (got != "") != tc.lacks {
			t.Errorf("with %s stored, the unsupported feature is %q", name, got)
		}
	}
}
