package input_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"github.com/wfmend/wfmend/internal/cli"
	"github.com/wfmend/wfmend/internal/mend"
	"github.com/wfmend/wfmend/test/recordings"
)

type object = map[string]any

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func asJSON(value any) string { return string(must(json.MarshalIndent(value, "", "    "))) + "\n" }
func asLine(value any) string { return string(must(json.Marshal(value))) + "\n" }
func asYAML(value any) string { return string(must(yaml.Marshal(value))) }

func list(kind string, items []object) object {
	return object{"apiVersion": "v1", "kind": kind, "items": items}
}

func joined(objects []object, format func(any) string, between string) string {
	var texts []string
	for _, o := range objects {
		texts = append(texts, format(o))
	}
	return strings.Join(texts, between)
}

// sample has one daemon to repair, and one that only its pod shows to have died first.
func sample(without ...string) (workflows, pods, all []object) {
	for _, name := range []string{"v4.1.2/daemon-sigterm", "v4.1.2/daemon-crash-last-moment"} {
		for i, o := range recordings.Load(name).Objects {
			for _, field := range without {
				delete(o.Object, field)
			}
			if all = append(all, o.Object); i == 0 {
				workflows = append(workflows, o.Object)
			} else {
				pods = append(pods, o.Object)
			}
		}
	}
	return workflows, pods, all
}

func findings(t *testing.T, stdin string, paths ...string) string {
	t.Helper()
	var out, warnings strings.Builder
	job := cli.Job{
		Terminal: &cli.Terminal{In: strings.NewReader(stdin), Out: &out, Err: &warnings}, Format: cli.JSON,
		Query: cli.Query{Selector: labels.Everything()}, Policy: mend.DefaultPolicy(), Now: time.Now,
	}
	if err := job.UseFiles(t.Context(), paths); err != nil {
		t.Fatal(err)
	}
	if err := job.Scan(t.Context(), false); err != nil {
		t.Fatalf("%v\n%s", err, &warnings)
	}
	return out.String() + warnings.String()
}

func reference(t *testing.T) string {
	t.Helper()
	_, _, all := sample()
	want := findings(t, asJSON(list("List", all)), "-")
	if !strings.Contains(want, `"verdict": "repair"`) || !strings.Contains(want, `"reason": "died-first"`) {
		t.Fatalf("the sample lacks a repair or a pod's objection:\n%s", want)
	}
	return want
}

// rewritten fails if there is nothing to rewrite, since the case would then test nothing.
func rewritten(text, pattern, replacement string) string {
	changed := regexp.MustCompile(pattern).ReplaceAllString(text, replacement)
	if changed == text {
		panic("no match for " + pattern)
	}
	return changed
}

func TestEveryFormGivesTheSameFindings(t *testing.T) {
	workflows, pods, all := sample()
	kindlessWorkflows, kindlessPods, kindless := sample("kind", "apiVersion")
	jsonList, yamlList, documents := asJSON(list("List", all)), asYAML(list("List", all)), joined(all, asYAML, "---\n")
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	encoded := func(as encoding.Encoding, text string) string { return must(as.NewEncoder().String(text)) }
	others := []object{
		{"apiVersion": "v1", "kind": "ConfigMap", "data": object{"a": "b"}},
		{"apiVersion": "argoproj.io/v1alpha1", "kind": "WorkflowTemplate", "spec": object{"entrypoint": "main"}},
		{"apiVersion": "example.com/v1", "kind": "Workflow"},
		{"replicas": 3},
	}
	const clock = `(\d{4}-\d\d-\d\d)T([\d:]+)Z`
	want := reference(t)
	for name, text := range map[string]string{
		"kubectl get -o yaml":        yamlList,
		"argo get -o yaml":           joined(kindless, asYAML, "---\n"),
		"argo get -o json":           joined(kindless, asJSON, ""),
		"argo list -o json":          asJSON(kindlessWorkflows) + asJSON(pods),
		"argo list -o yaml":          asYAML(kindlessWorkflows) + "---\n" + asYAML(pods),
		"typed lists":                asJSON(list("WorkflowList", kindlessWorkflows)) + asJSON(list("PodList", kindlessPods)),
		"Argo Server's list":         asJSON(object{"metadata": object{}, "items": kindless}),
		"documents":                  documents,
		"JSON documents":             joined(all, asJSON, "---\n"),
		"JSON Lines":                 joined(all, asLine, ""),
		"pods first":                 joined(pods, asLine, "\n") + joined(workflows, asLine, "\n"),
		"JSON with a BOM":            "\ufeff" + jsonList,
		"joined files with BOMs":     "\ufeff" + joined(all, asYAML, "\ufeff---\n"),
		"UTF-16 from PowerShell":     encoded(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), crlf(yamlList)),
		"UTF-16 big-endian":          encoded(unicode.UTF16(unicode.BigEndian, unicode.UseBOM), jsonList),
		"an indented YAML List":      rewritten(yamlList, `(?m)^[- ]`, "  $0"),
		"notes between the items":    rewritten(yamlList, `(?m)^- `, "\n# next\n- "),
		"a dash that starts no item": rewritten(yamlList, `(?m)^  spec:`, "  note: \"one\n- two\"\n$0"),
		"CRLF in YAML":               crlf(documents),
		"CRLF and tabs in JSON":      crlf(rewritten(jsonList, "    ", "\t")),
		"comments in YAML":           "# saved\n" + joined(all, asYAML, "--- # next\n# one\n"),
		"comments in JSON":           "// saved\n" + rewritten(jsonList, `(?m)^.*"spec"`, "  # a note\n$0"),
		"empty documents":            "---\n---\n\n---\n# none\n---\nnull\n---\n" + documents + "...\n---\n",
		"other kinds":                joined(others, asYAML, "---\n") + "---\n" + documents,
		"other kinds in a List":      asJSON(list("List", append(others, all...))),
		"Markdown fences":            "```yaml\n" + asYAML(list("List", workflows)) + "```\n\n```json\n" + asJSON(pods) + "```\n",
		"YAML aliases":               "x: &ns v4-1-2\n" + rewritten(yamlList, "namespace: v4-1-2", "namespace: *ns"),
		"unquoted exit codes":        rewritten(yamlList, `exitCode: "(\d+)"`, "exitCode: $1"),
		"all quotes lost":            rewritten(yamlList, `(?m)"([\w:.-]+)"$`, "$1"),
		"times as PyYAML dumps them": rewritten(yamlList, `"`+clock+`"`, "$1 $2+00:00"),
		"times as Ruby dumps them":   rewritten(yamlList, `"`+clock+`"`, "$1 $2.000000000 Z"),
		"times as strftime has them": rewritten(jsonList, clock, "${1}T$2+0000"),
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(want, findings(t, text, "-")); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestFilesAndFolders(t *testing.T) {
	workflows, pods, _ := sample()
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"dump/a.JSON": asJSON(workflows[0]), "dump/b,c.yml": asYAML(workflows[1]), "dump/pods/all.jsonl": joined(pods, asLine, ""),
		"dump/notes.txt": "{", "dump/.git/config.json": "{", "dump/._a.json": "{", "saved": asYAML(workflows), "empty.json": "",
	} {
		must(0, os.MkdirAll(filepath.Dir(name), 0o700))
		must(0, os.WriteFile(name, []byte(text), 0o600))
	}
	must(0, os.Symlink("dump", "link"))
	want := reference(t)
	for paths, warning := range map[string]string{
		"dump": "", "link": "", "dump/a.JSON dump/b,c.yml -": "", "saved,dump/pods": "",
		"dump empty.json": "warning: empty.json holds no Workflow and no pod\n",
	} {
		if diff := cmp.Diff(want+warning, findings(t, asJSON(pods), strings.Fields(paths)...)); diff != "" {
			t.Errorf("%s: %s", paths, diff)
		}
	}
}
