package rules_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/wfmend/wfmend/internal/argo"
	mt "github.com/wfmend/wfmend/internal/mend/mendtest"
	"github.com/wfmend/wfmend/internal/rules"
	"github.com/wfmend/wfmend/test/recordings"
)

type finding = rules.Finding

// shape writes large Workflows as text, which is many times quicker than encoding maps.
type shape struct {
	nodes, tasks []string
	pods         []*argo.Pod
}

var (
	open   = fmt.Sprintf(`"phase":"Running","startedAt":%q`, at(retriedAt))
	passed = fmt.Sprintf(`"phase":"Succeeded","startedAt":%q,"finishedAt":%q`, at(1), at(2))
	failed = strings.Replace(passed, "Succeeded", "Failed", 1)
)

func (s *shape) add(name, kind, boundary string, fields ...string) {
	s.nodes = append(s.nodes, fmt.Sprintf(`%q:{"id":%[1]q,"name":%[1]q,"type":%q,"boundaryID":%q,%s}`, name, kind, boundary, strings.Join(fields, ",")))
}

// task adds the i-th task of the root DAG, and returns its node's name.
func (s *shape) task(i int) string {
	s.tasks = append(s.tasks, fmt.Sprintf(`{"name":"t%d"}`, i))
	return fmt.Sprint("w.t", i)
}

// join adds a task that ran, and names each of n others in this form.
func (s *shape) join(n int, form string) {
	terms := make([]string, n)
	for i := range terms {
		terms[i] = fmt.Sprintf(form, i)
	}
	s.tasks = append(s.tasks, fmt.Sprintf(`{"name":"join","depends":%q}`, strings.Join(terms, " && ")))
	s.add("w.join", "Pod", "w", passed)
}

// shapes each have n nodes of interest in an open root DAG, and say how many repairs are due.
var shapes = map[string]func(s *shape, n int) (repairs int){
	"chain": func(s *shape, n int) int {
		boundary := "w"
		for i := range n {
			s.add(fmt.Sprint(i), "DAG", boundary, open, fmt.Sprintf(`"children":["%d"]`, i+1))
			boundary = fmt.Sprint(i)
		}
		return 0
	},
	"open-groups": func(s *shape, n int) int {
		for i := range n {
			s.add(s.task(i), "DAG", "w", open, `"templateName":"leaf"`)
		}
		s.join(n, "t%d")
		return n + 1
	},
	"excused-failures": func(s *shape, n int) int {
		for i := range n {
			s.add(s.task(i), "Pod", "w", failed)
		}
		s.join(n, "(t%[1]d || t%[1]d.Failed)")
		return 1
	},
	"attempts": func(s *shape, n int) int {
		s.add(s.task(0), "Retry", "w", passed)
		for i := range n {
			s.add(fmt.Sprintf("w.t0(%d)", i), "DAG", "w", open)
		}
		return n
	},
	"loop": func(s *shape, n int) int {
		s.tasks = append(s.tasks, fmt.Sprintf(`{"name":"each","withParam":"[%s0]"}`, strings.Repeat("0,", n-1)))
		s.add("w.each", "TaskGroup", "w", open, `"templateName":"leaf"`)
		for i := range n {
			s.add(fmt.Sprintf("w.each(%d:0)", i), "DAG", "w", open, `"templateName":"leaf"`)
		}
		return 0
	},
	"daemons": func(s *shape, n int) int {
		for i := range n {
			name := s.task(i)
			s.add(name, "Pod", "w", failed, `"podIP":"ip","progress":"1/1","templateName":"leaf"`)
			s.pods = append(s.pods, &argo.Pod{Workflow: "w", NodeID: name, Ended: []argo.Container{{Name: "main", FinishedAt: epoch.Add(time.Hour)}}})
		}
		return n + 1
	},
}

func build(name string, n int) (raw []byte, pods []*argo.Pod, repairs int) {
	s := &shape{}
	repairs = shapes[name](s, n)
	s.add("w", "DAG", "", open, `"templateName":"main"`)
	return fmt.Appendf(nil, `{"metadata":{"name":"w","labels":{%q:"true"}},
		"spec":{"templates":[{"name":"leaf"},{"name":"main","dag":{"tasks":[%s]}}]},
		"status":{"phase":"Succeeded","startedAt":%q,"nodes":{%s}}}`,
		argo.CompletedLabel, strings.Join(s.tasks, ","), at(retriedAt), strings.Join(s.nodes, ",")), s.pods, repairs
}

func decode(raw []byte, pods []*argo.Pod) rules.Snapshot {
	w := mt.Must(argo.DecodeWorkflow(raw))
	return rules.Snapshot{Workflow: w, Graph: mt.Must(argo.NewGraph(w.Status.Nodes)), Pods: pods}
}

func judge(raw []byte, pods []*argo.Pod) rules.Report {
	options := rules.Defaults()
	options.AcceptLikely = true // These shapes have no pods and no earlier runs.
	return mt.Must(rules.Judge(decode(raw, pods), options, epoch))
}

func TestLargeGraphs(t *testing.T) {
	for name := range shapes {
		n := 10_000
		if name == "chain" {
			n = 100_000
		}
		raw, pods, want := build(name, n)
		got := 0
		for _, f := range judge(raw, pods).Findings {
			if f.Reason == "" {
				got++
			}
		}
		if got != want {
			t.Errorf("%s: %d repairs, want %d", name, got, want)
		}
	}
}

func BenchmarkDecode(b *testing.B) {
	raw := recordings.BenchWorkflow()
	b.SetBytes(int64(len(raw)))
	for b.Loop() {
		decode(raw, nil)
	}
}

func BenchmarkJudgeHealthy(b *testing.B) {
	snapshot := decode(recordings.BenchWorkflow(), nil)
	for b.Loop() {
		mt.Must(rules.Judge(snapshot, rules.Defaults(), epoch))
	}
}

// BenchmarkScale should show about the same time per node at both sizes.
func BenchmarkScale(b *testing.B) {
	for _, name := range []string{"chain", "open-groups", "excused-failures", "attempts", "loop", "daemons"} {
		for _, n := range []int{1_000, 10_000} {
			b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
				raw, pods, _ := build(name, n)
				for b.Loop() {
					judge(raw, pods)
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*n), "ns/node")
			})
		}
	}
}
