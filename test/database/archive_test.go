//go:build database

package database_test

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/archive"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/mend"
	"github.com/wfmend/wfmend/test/harness"
)

// row is a faulty archived Workflow.
type row struct {
	uid, namespace, name, cluster, instance string
	age                                     time.Duration
	padding                                 int
}

func (r *rig) archive(rows ...row) {
	for _, row := range rows {
		workflow := faulty(cmp.Or(row.name, row.uid))
		workflow.SetUID(types.UID(row.uid))
		workflow.SetNamespace(cmp.Or(row.namespace, "default"))
		annotations := workflow.GetAnnotations()
		annotations["note"] = "é😀<\\>" + strings.Repeat("x", row.padding)
		workflow.SetAnnotations(annotations)
		labels := workflow.GetLabels()
		if labels[argo.ArchivingLabel] = "Persisted"; row.instance != "" {
			labels[argo.InstanceLabel] = row.instance
		}
		workflow.SetLabels(labels)
		r.exec("INSERT INTO argo_archived_workflows (clustername, uid, instanceid, namespace, name, phase, finishedat, workflow) "+
			"VALUES (?, ?, ?, ?, ?, 'Succeeded', ?, ?)", cmp.Or(row.cluster, "default"), row.uid, row.instance,
			workflow.GetNamespace(), workflow.GetName(), time.Now().Add(-row.age).UTC(), encode(r.t, workflow))
	}
}

func (r *rig) archived(uid string) *unstructured.Unstructured {
	workflow := &unstructured.Unstructured{}
	harness.Must(r.t, workflow.UnmarshalJSON([]byte(r.value("SELECT workflow FROM argo_archived_workflows WHERE uid = ?", uid))))
	return workflow
}

// repaired lists those of the uids whose row is right.
func (r *rig) repaired(uids ...string) string {
	return strings.Join(slices.DeleteFunc(uids, func(uid string) bool { return daemonPhase(r.archived(uid)) != "Succeeded" }), " ")
}

// inArchive expects an archive command to succeed.
func (r *rig) inArchive(text string, args ...string) {
	r.t.Helper()
	r.expect(r.url(archiveUser), 0, text, append([]string{"archive"}, args...)...)
}

func TestEachSelectionRepairsAndUndoesOnlyItsRows(t *testing.T) {
	onEach(t, func(t *testing.T, r *rig) {
		const odd = `x' OR '1'='1"; -- ? $1 \`
		rows := []row{
			{uid: "a", namespace: "one"}, {uid: "b", namespace: "one", age: 5 * time.Hour}, {uid: "c", namespace: "two", age: 72 * time.Hour},
			{uid: "d", namespace: "one", cluster: odd}, {uid: "e", namespace: "two", instance: "blue"}, {uid: "f'?", namespace: "two", name: odd},
		}
		r.archive(rows...)
		before := r.archived("a")
		for want, selection := range map[string][]string{
			"a b":         {"-n", "one", "--all"},
			"c e":         {"-n", "two", "c", "e"},
			"f'?":         {"-n", "two", odd},
			"d":           {"-A", "--all", "--database-cluster-name", odd},
			"e":           {"-A", "--all", "--instance-id=blue"},
			"b":           {"-A", "--all", "--finished-after=2d", "--finished-before=1h"},
			"a b c e f'?": {"-A", "--all", "--no-cluster", "--kubeconfig=absent"},
		} {
			count, uids := len(strings.Fields(want)), func() []string { return []string{"a", "b", "c", "d", "e", "f'?"} }
			r.inArchive(fmt.Sprintf("in %d of %[1]d Workflow", count), append([]string{"repair", "--yes", "--redo"}, selection...)...)
			equal(t, fmt.Sprint("repaired by ", selection), r.repaired(uids()...), want)
			r.inArchive(fmt.Sprint("Undid the repair of ", count), append([]string{"undo", "--yes"}, selection...)...)
			equal(t, fmt.Sprint("left by the undo of ", selection), r.repaired(uids()...), "")
		}
		r.inArchive("0 to repair, 2 held", "scan", "-n", "one")
		after := r.archived("a")
		for _, row := range []*unstructured.Unstructured{before, after} {
			unstructured.RemoveNestedField(row.Object, "metadata", "annotations", v1alpha1.LedgerAnnotation)
		}
		equal(t, "the undone row but for its ledger", encode(t, after), encode(t, before))
	}, oldSchema, newSchema)
}

func TestADeletedRunIsExplainedAndHasAHistory(t *testing.T) {
	onEach(t, func(_ *testing.T, r *rig) {
		r.archive(row{uid: "a", name: "nightly"}, row{uid: "b", name: "other"})
		r.expect("", 1, "run `wfmend archive explain nightly -n default`", "explain", "nightly", "-n", "default")
		r.inArchive("`wfmend archive repair` would correct", "explain", "nightly", "-n", "default")
		r.inArchive("Repaired 0 nodes", "repair", "--all", "--yes", "--observe-only")
		r.inArchive("Repaired 0 nodes", "repair", "--all", "--yes", "--disable-rules=daemon-teardown")
		r.inArchive("0 repairs, 0 undos and 0 objections in 2 Workflows", "history")
		r.inArchive("Repaired 2 nodes", "repair", "--all", "--yes")
		r.inArchive("wfmend has corrected the status of", "explain", "nightly", "-n", "default")
		r.inArchive("Undid the repair of 1 node", "undo", "other")
		r.inArchive("2 repairs, 1 undo and 0 objections in 2 Workflows", "history", "--since=1h")
		r.inArchive("1 repair, 0 undos and 0 objections in 1 Workflow", "history", "nightly")
		r.inArchive("0 repairs, 0 undos", "history", "--rule=stranded-group")
	}, newSchema)
}

func TestAWorkflowWithANULInItsLedgerIsArchivedAndUndone(t *testing.T) {
	onEach(t, func(t *testing.T, r *rig) {
		n, workflow := cluster.Namespace(t, ""), faulty("nul")
		harness.Node(workflow, ".db")["message"] = "main: Error (exit code 143): a\x00b"
		uid := string(n.Put(workflow).GetUID())
		r.expect("", 0, "Repaired 1 node", "repair", "nul", "-n", n.Name)

		// This is what Argo's archiver does.
		document, nul := encode(t, n.Get("nul")), "\x00"
		if r.postgres() {
			nul = "ARGO_POSTGRES_NULL_REPLACEMENT"
			document = strings.ReplaceAll(document, `\u0000`, nul)
		}
		r.exec("INSERT INTO argo_archived_workflows (clustername, uid, instanceid, namespace, name, phase, workflow) "+
			"VALUES ('default', ?, '', ?, 'nul', 'Succeeded', ?)", uid, n.Name, document)

		r.inArchive("Undid the repair of 1 node", "undo", "nul", "-n", n.Name, "--no-cluster")
		equal(t, "the message", fmt.Sprint(harness.Node(r.archived(uid), ".db")["message"]), "main: Error (exit code 143): a"+nul+"b")
	}, oldSchema, newSchema)
}

func TestARepairOverSeveralPagesCanBeInterruptedAndRunAgain(t *testing.T) {
	onEach(t, func(t *testing.T, r *rig) {
		for i := range 250 {
			r.archive(row{uid: fmt.Sprintf("%03d", i)})
		}
		for i := range 4 { // These end a page by its size.
			r.archive(row{uid: fmt.Sprint("020-", i), padding: 3 << 20})
		}
		r.inArchive("254 findings in 254 of 254 Workflows", "scan")
		r.expect(r.url(archiveUser), 1, "nothing was written", "archive", "repair", "--all")
		slow := r.wfmend(r.url(archiveUser), "archive", "repair", "--all", "--yes", "--max-repairs-per-second=0.001")
		harness.Must(t, slow.Start())
		t.Cleanup(func() { _ = slow.Process.Kill() })
		harness.Eventually(t, "the first repair", func() bool { return r.repaired("000") != "" })
		harness.Must(t, slow.Process.Signal(os.Interrupt))
		equal(t, "the interrupted run", fmt.Sprint(slow.Wait()), "exit status 130")
		r.inArchive("Repaired 253 nodes in 253 of 254", "repair", "--all", "--yes", "--max-repairs-per-second=0")
		before := encode(t, r.archived("249"))
		r.inArchive("Repaired 0 nodes in 0 of 254", "repair", "--all", "--yes")
		equal(t, "the row after a rerun", encode(t, r.archived("249")), before)
	}, newSchema)
}

func TestARowThatChangedSinceItWasReadIsNotOverwritten(t *testing.T) {
	onEach(t, func(t *testing.T, r *rig) {
		r.archive(row{uid: "a"})
		rows, err := archive.Open(t.Context(), r.db)
		harness.Must(t, err)
		var stale *archive.Row
		harness.Must(t, rows.Each(t.Context(), archive.Filter{}, func(row *archive.Row, _ []byte) error { stale = row; return nil }))
		patch := func() error {
			_, err := stale.Patch(t.Context(), nil, []byte(`{"metadata":{"generateName":"patched"}}`))
			return err
		}
		r.exec("DELETE FROM argo_archived_workflows")
		equal(t, "a deleted row conflicts", errors.Is(patch(), mend.ErrConflict), true)
		r.archive(row{uid: "a", name: "newer"})
		equal(t, "a replaced row conflicts", errors.Is(patch(), mend.ErrConflict), true)
		equal(t, "the row after a conflict", r.archived("a").GetGenerateName(), "")
		_, err = stale.Reload(t.Context(), nil)
		harness.Must(t, cmp.Or(err, patch()))
		equal(t, "the row after a reload", r.archived("a").GetName()+" "+r.archived("a").GetGenerateName(), "newer patched")
	}, oldSchema, newSchema)
}

func TestAWorkflowThatStillExistsIsRepairedThroughKubernetes(t *testing.T) {
	onEach(t, func(t *testing.T, r *rig) {
		n, workflow := cluster.Namespace(t, ""), faulty("live")
		harness.Must(t, unstructured.SetNestedField(workflow.Object, argo.ArchivingDone, "metadata", "labels", argo.ArchivingLabel))
		uid := string(n.Put(workflow).GetUID())
		r.archive(row{uid: uid, namespace: n.Name, name: "live"}, row{uid: "namesake", namespace: n.Name, name: "live"})
		r.inArchive("1 Workflow still in the cluster", "repair", "-n", n.Name, "live")
		equal(t, "the repaired rows", r.repaired(uid, "namesake"), "namesake")
		equal(t, "the object's daemon", daemonPhase(n.Get("live")), "Succeeded")
		equal(t, "the object's archiving label", n.Get("live").GetLabels()[argo.ArchivingLabel], argo.ArchivingPending)
	}, newSchema)
}

var applyOverlay = sync.OnceValues(func() (string, error) {
	return cluster.Kubectl("", "apply", "-k", filepath.Join(harness.Root(), "config", "overlays", "archive-cronjob"))
})

func TestTheCronJobTouchesOnlyRecentRowsOfOptedInNamespaces(t *testing.T) {
	onEach(t, func(t *testing.T, r *rig) {
		_, err := applyOverlay()
		harness.Must(t, err)
		job, err := cluster.Clientset.BatchV1().CronJobs("wfmend-system").Get(t.Context(), "wfmend-archive", metav1.GetOptions{})
		harness.Must(t, err)
		pod, file := job.Spec.JobTemplate.Spec.Template.Spec, filepath.Join(t.TempDir(), "url")
		harness.Must(t, os.WriteFile(file, []byte(r.url(archiveUser)+"\n"), 0o600))
		args := append(slices.Clone(pod.Containers[0].Args), "--database-url-file", file, "--kubeconfig", cluster.KubeconfigFor(t, job.Namespace, pod.ServiceAccountName))
		ceilings, err := cluster.Clientset.CoreV1().ConfigMaps(job.Namespace).
			Get(t.Context(), pod.Containers[0].EnvFrom[0].ConfigMapRef.Name, metav1.GetOptions{})
		harness.Must(t, err)
		for name, value := range ceilings.Data { // The kubelet expands these.
			for i := range args {
				args[i] = strings.ReplaceAll(args[i], "$("+name+")", value)
			}
		}

		in, suspended := cluster.Namespace(t, v1alpha1.ModeRepair), cluster.Namespace(t, v1alpha1.ModeRepair)
		observed := cluster.Namespace(t, v1alpha1.ModeObserve).Name
		suspended.SetPolicy("{suspend: true}")
		live := string(in.Put(faulty("live")).GetUID())
		r.archive(row{uid: "in", namespace: in.Name}, row{uid: "old", namespace: in.Name, age: 4 * time.Hour}, row{uid: "unlabelled"},
			row{uid: live, namespace: in.Name, name: "live"}, row{uid: "suspended", namespace: suspended.Name}, row{uid: "observed", namespace: observed})
		r.expect("", 0, "in 0 of 0 Workflows", append(slices.Clone(args), "-n", observed)...)
		r.expect("", 0, "Repaired 1 node in 1 of 3 Workflows", args...)
		equal(t, "the repaired rows", r.repaired("in", "old", "unlabelled", live, "suspended", "observed"), "in")
		equal(t, "the object's daemon", daemonPhase(in.Get("live")), "Failed")
	}, newSchema)
}
